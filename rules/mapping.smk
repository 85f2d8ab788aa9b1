# Each model's map, and its classes.

SUSCEPTIBILITY = f"{RESULTS}/{{unit}}/{{model}}/susceptibility.tif"


rule map_cells:
    """Score every cell."""
    input:
        model=rules.train_model.output.model,
        rasters=lambda w: expand(FACTOR, factor=settings.model_factors(study, w.model)),
    output:
        susceptibility=SUSCEPTIBILITY,
    log:
        f"{LOGS}/map/{{unit}}/{{model}}.log",
    wildcard_constraints:
        unit="grid",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("map_cells")
    resources:
        mem_mb=plan.memory("map_cells"),
        runtime=plan.minutes("map_cells"),
    params:
        key=plan.key("map_cells"),
    script:
        "../scripts/map_cells.py"


rule map_units:
    """Score every slope unit."""
    input:
        model=rules.train_model.output.model,
        rasters=lambda w: expand(FACTOR, factor=settings.model_factors(study, w.model)),
        units=rules.draw_units.output.raster,
        statistics=rules.summarise_units.output.statistics,
    output:
        susceptibility=SUSCEPTIBILITY,
        scores=f"{WORK}/{{unit}}/{{model}}/unit_scores.npy",
    log:
        f"{LOGS}/map/{{unit}}/{{model}}.log",
    wildcard_constraints:
        unit="slope_units",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("map_units")
    resources:
        mem_mb=plan.memory("map_units"),
        runtime=plan.minutes("map_units"),
    params:
        key=plan.key("map_units"),
    script:
        "../scripts/map_units.py"


rule classify_cells:
    """Turn a map's scores into classes."""
    input:
        susceptibility=SUSCEPTIBILITY,
        model=rules.train_model.output.model,
    output:
        classes=f"{RESULTS}/{{unit}}/{{model}}/classes.tif",
        table=f"{RESULTS}/{{unit}}/{{model}}/classes.csv",
        distribution=f"{RESULTS}/{{unit}}/{{model}}/distribution.csv",
        names=f"{RESULTS}/{{unit}}/{{model}}/classes.tif.aux.xml",
        class_style=f"{RESULTS}/{{unit}}/{{model}}/classes.qml",
        score_style=f"{RESULTS}/{{unit}}/{{model}}/susceptibility.qml",
    log:
        f"{LOGS}/classify/{{unit}}/{{model}}.log",
    wildcard_constraints:
        unit="grid",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("classify_map")
    resources:
        mem_mb=plan.memory("classify_map"),
        runtime=plan.minutes("classify_map"),
    params:
        key=plan.key("classify_map", {"settings": settings.map_classes(study)}),
    script:
        "../scripts/classify_map.py"


use rule classify_cells as classify_units with:
    input:
        **rules.classify_cells.input,
        units=rules.draw_units.output.polygons,
        scores=rules.map_units.output.scores,
    output:
        **rules.classify_cells.output,
        polygons=f"{RESULTS}/{{unit}}/{{model}}/units.gpkg",
    wildcard_constraints:
        unit="slope_units",


include: "tiles.smk"
