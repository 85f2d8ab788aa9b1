# How far the maps can be trusted, which one to use, and what goes with it.

COMPANIONS = ["probability", "disagreement", "uncertainty", "applicability"]
PUBLISHED = [
    "susceptibility.tif",
    "susceptibility.qml",
    "classes.tif",
    "classes.tif.aux.xml",
    "classes.qml",
    "classes.csv",
]
# With no model of its own to validate, a study publishes its first saved one.
CANDIDATES = [(UNITS[0], model) for model in MODELS] or sorted(MAPPED)[:1]
COMPARED = {
    "unit": [unit for unit, _ in settings.trained(study)],
    "model": [model for _, model in settings.trained(study)],
}


rule assess_model:
    """Measure one model on every fold, and find what drives it."""
    input:
        samples=SAMPLES,
        model=rules.train_model.output.model,
        scores=rules.train_model.output.scores,
        fold_models=rules.train_model.output.fold_models,
    output:
        metrics=f"{RESULTS}/{{unit}}/{{model}}/metrics.csv",
        curves=f"{RESULTS}/{{unit}}/{{model}}/curves.csv",
        importance=f"{RESULTS}/{{unit}}/{{model}}/importance.csv",
        response=f"{RESULTS}/{{unit}}/{{model}}/response.csv",
    log:
        f"{LOGS}/assess_model/{{unit}}/{{model}}.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("assess_model")
    resources:
        mem_mb=plan.memory("assess_model"),
        runtime=plan.minutes("assess_model"),
    params:
        key=plan.key("assess_model", seed=study.seed),
    script:
        "../scripts/assess_model.py"


include: "deep.smk"


rule compare_models:
    """Compare the models on shared folds, and recommend one."""
    input:
        samples=expand(SAMPLES, unit=[unit for unit in UNITS if unit in COMPARED["unit"]]),
        scores=expand(rules.train_model.output.scores, zip, **COMPARED),
        measured=expand(rules.assess_model.output.metrics, zip, **COMPARED),
        explained=expand(rules.assess_model.output.importance, zip, **COMPARED),
    output:
        metrics=f"{RESULTS}/metrics.csv",
        summary=f"{RESULTS}/validation/summary.csv",
        ranking=f"{RESULTS}/validation/ranking.csv",
        differences=f"{RESULTS}/validation/differences.csv",
        importance=f"{RESULTS}/validation/importance.csv",
        kendall=f"{RESULTS}/validation/kendall.csv",
        mean_ranks=f"{RESULTS}/validation/mean_ranks.csv",
        verdict=f"{RESULTS}/validation/verdict.json",
    log:
        f"{LOGS}/compare_models.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("compare_models")
    resources:
        mem_mb=plan.memory("compare_models"),
        runtime=plan.minutes("compare_models"),
    params:
        key=plan.key("compare_models", settings.comparison(study)),
    script:
        "../scripts/compare_models.py"


rule recommend_map:
    """Put the recommended model's maps at the top of the results."""
    input:
        originals=of_each(CANDIDATES, *PUBLISHED),
        verdict=rules.compare_models.output.verdict if MODELS else [],
    output:
        copies=[f"{RESULTS}/{file}" for file in PUBLISHED],
    log:
        f"{LOGS}/recommend_map.log",
    localrule: True
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("publish")
    resources:
        mem_mb=plan.memory("publish"),
        runtime=plan.minutes("publish"),
    params:
        key=plan.key("publish", names=MODELS),
    script:
        "../scripts/publish.py"


rule qualify_map:
    """Map probability, disagreement, uncertainty and the area of applicability."""
    input:
        verdict=rules.compare_models.output.verdict,
        samples=SAMPLES.format(unit=UNITS[0]),
        rasters=INPUTS,
        maps=expand(SUSCEPTIBILITY, unit=UNITS[0], model=MODELS),
        models=expand(rules.train_model.output.model, unit=UNITS[0], model=MODELS),
        scores=expand(rules.train_model.output.scores, unit=UNITS[0], model=MODELS),
        fold_models=expand(rules.train_model.output.fold_models, unit=UNITS[0], model=MODELS),
        explained=expand(rules.assess_model.output.importance, unit=UNITS[0], model=MODELS),
        units=[] if "grid" in UNITS else rules.draw_units.output.raster,
        statistics=[] if "grid" in UNITS else rules.summarise_units.output.statistics,
    output:
        companions=[f"{RESULTS}/{name}.tif" for name in COMPANIONS],
        styles=[f"{RESULTS}/{name}.qml" for name in COMPANIONS],
        reliability=f"{RESULTS}/validation/reliability.csv",
        facts=f"{RESULTS}/validation/companions.json",
    log:
        f"{LOGS}/qualify_map.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("qualify_map")
    resources:
        mem_mb=plan.memory("qualify_map"),
        runtime=plan.minutes("qualify_map"),
    params:
        key=plan.key("qualify_map", names=MODELS),
    script:
        "../scripts/qualify_map.py"


rule outline_classes:
    """The recommended classes as polygons of a mappable size."""
    input:
        classes=f"{RESULTS}/classes.tif",
    output:
        polygons=f"{RESULTS}/classes.gpkg",
    log:
        f"{LOGS}/outline_classes.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("outline_classes")
    resources:
        mem_mb=plan.memory("outline_classes"),
        runtime=plan.minutes("outline_classes"),
    params:
        key=plan.key("outline_classes", min_area=study.classes.min_area),
    script:
        "../scripts/outline_classes.py"


rule tabulate_zones:
    """The share of each class in the user's zones, roads or buildings."""
    input:
        CHECKED,
        lambda w: plan.made(study.zones[w.zones]),
        classes=f"{RESULTS}/classes.tif",
    output:
        table=f"{RESULTS}/zones/{{zones}}.csv",
    log:
        f"{LOGS}/tabulate_zones/{{zones}}.log",
    wildcard_constraints:
        zones=one_of(study.zones),
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("tabulate_zones")
    resources:
        mem_mb=plan.memory("tabulate_zones"),
        runtime=plan.minutes("tabulate_zones"),
    params:
        key=plan.key("tabulate_zones", lambda w: {"key": w.zones, "source": study.zones[w.zones]}),
    script:
        "../scripts/tabulate_zones.py"


MAPS = [*of_each(MAPPED, "classes.tif"), *rules.recommend_map.output] if MAPPED else []
QUALIFIED = [*rules.qualify_map.output] if study.inventory and MODELS else []
FOR_PLANNERS = (
    [*rules.outline_classes.output, *expand(rules.tabulate_zones.output, zones=study.zones)] if MAPPED else []
)
VALIDATION = [*(rules.compare_models.output if MODELS else []), *QUALIFIED, *FOR_PLANNERS]
