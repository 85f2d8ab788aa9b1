# Checking the inputs, and bringing the DEM onto the analysis grid.


rule make_demo:
    """Make the demo's data: a real DEM with simulated landslides and layers."""
    output:
        files=DEMO_FILES,
    log:
        "results/demo/logs/make_demo.log",
    localrule: True
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("make_demo")
    resources:
        mem_mb=plan.memory("make_demo"),
        runtime=plan.minutes("make_demo"),
    params:
        key=plan.key("make_demo"),
    script:
        "../scripts/make_demo.py"


rule download:
    """Fetch an input once, on the machine that has the internet."""
    output:
        file="results/downloads/{file}",
    log:
        "results/downloads/logs/{file}.log",
    wildcard_constraints:
        file=r"[0-9a-f]{16}/[^/]+",
    localrule: True
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("download")
    resources:
        mem_mb=plan.memory("download"),
        runtime=plan.minutes("download"),
    params:
        key=plan.key(
            "download", lambda w: dict(zip(["url", "sha256"], plan.downloads[f"results/downloads/{w.file}"]))
        ),
    script:
        "../scripts/download.py"


rule check_inputs:
    """Look at every input, and say what was found or all that is wrong."""
    input:
        plan.made(settings.inputs_only(study)),
    output:
        summary=f"{RESULTS}/inputs/summary.json",
    log:
        f"{LOGS}/check_inputs.log",
    localrule: True
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("check_inputs")
    resources:
        mem_mb=plan.memory("check_inputs"),
        runtime=plan.minutes("check_inputs"),
    params:
        key=plan.key("check_inputs", study=settings.inputs_only(study)),
    script:
        "../scripts/check_inputs.py"


rule check_models:
    """Check the models' settings against the methods and the factors."""
    input:
        summary=rules.check_inputs.output.summary,
    output:
        passed=f"{WORK}/models.checked",
    log:
        f"{LOGS}/check_models.log",
    localrule: True
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("check_models")
    resources:
        mem_mb=plan.memory("check_models"),
        runtime=plan.minutes("check_models"),
    params:
        key=plan.key("check_models", settings.model_checks(study)),
    script:
        "../scripts/check_models.py"


# Jobs that read the user's files wait for the checks, but do not run again merely because the checks did.
CHECKED = [ancient(rules.check_models.output.passed)]


rule prepare_dem:
    """Put the DEM on a metric grid, fill its small voids, and mark the mapped area."""
    input:
        CHECKED,
        plan.made(study.dem, study.study_area),
    output:
        elevation=f"{WORK}/dem.tif",
        area=f"{WORK}/area.tif",
    log:
        f"{LOGS}/prepare_dem.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("prepare_dem")
    resources:
        mem_mb=plan.memory("prepare_dem"),
        runtime=plan.minutes("prepare_dem"),
    params:
        key=plan.key("prepare_dem", dem=study.dem, resolution=study.resolution, study_area=study.study_area),
    script:
        "../scripts/prepare_dem.py"
