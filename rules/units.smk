# Slope units. Their outlines depend on the DEM alone; what lies in them is added later.


rule draw_units:
    """Divide the DEM into slope units, or take the user's own."""
    input:
        CHECKED,
        plan.made(study.own_units),
        elevation=rules.prepare_dem.output.elevation,
        area=rules.prepare_dem.output.area,
    output:
        raster=f"{RESULTS}/slope_units/units.tif",
        polygons=f"{RESULTS}/slope_units/units.gpkg",
        summary=f"{RESULTS}/slope_units/quality.csv",
        candidates=f"{RESULTS}/slope_units/candidates.csv",
    log:
        f"{LOGS}/draw_units.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("draw_units")
    resources:
        mem_mb=plan.memory("draw_units"),
        runtime=plan.minutes("draw_units"),
    params:
        key=plan.key("draw_units", {"settings": study.slope_units, "own": study.own_units}),
    script:
        "../scripts/draw_units.py"


rule summarise_units:
    """The typical value and the spread of each factor in each unit."""
    input:
        units=rules.draw_units.output.raster,
        rasters=expand(FACTOR, factor=settings.unit_factors(study)),
    output:
        statistics=f"{WORK}/slope_units/statistics.npz",
    log:
        f"{LOGS}/summarise_units.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("summarise_units")
    resources:
        mem_mb=plan.memory("summarise_units"),
        runtime=plan.minutes("summarise_units"),
    params:
        key=plan.key("summarise_units"),
    script:
        "../scripts/summarise_units.py"
