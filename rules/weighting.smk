# Classes of each factor, and their weights.


rule weigh_factors:
    """Class the factors, and count the landslides and stable ground in each class."""
    input:
        samples=SAMPLES,
        rasters=lambda w: INPUTS if study.dem and w.unit == "grid" else [],
        ground=lambda w: GROUND if study.dem and w.unit == "grid" else [],
    output:
        context=f"{WORK}/{{unit}}/weighting.json",
        weights=f"{RESULTS}/{{unit}}/weights.csv",
        cumulative=f"{RESULTS}/{{unit}}/cumulative_weights.csv",
        collinearity=f"{RESULTS}/{{unit}}/collinearity.csv",
        correlation=f"{RESULTS}/{{unit}}/correlations.csv",
        priorities=f"{RESULTS}/{{unit}}/ahp_priorities.csv",
    log:
        f"{LOGS}/weigh_factors/{{unit}}.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("weigh_factors")
    resources:
        mem_mb=plan.memory("weigh_factors"),
        runtime=plan.minutes("weigh_factors"),
    params:
        key=plan.key("weigh_factors", {"settings": study.weighting}),
    script:
        "../scripts/weigh_factors.py"


rule publish_weights:
    """The weights of the unit that gives the recommended map."""
    input:
        originals=expand(rules.weigh_factors.output.weights, unit=UNITS[0]),
    output:
        copies=[f"{RESULTS}/weights.csv"],
    log:
        f"{LOGS}/publish_weights.log",
    localrule: True
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("publish")
    resources:
        mem_mb=plan.memory("publish"),
        runtime=plan.minutes("publish"),
    params:
        key=plan.key("publish"),
    script:
        "../scripts/publish.py"


WEIGHTS = (
    [*rules.publish_weights.output, *expand(rules.weigh_factors.output.weights, unit=UNITS)]
    if MODELS or study.inventory
    else []
)
