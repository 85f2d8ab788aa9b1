# Each factor as a GeoTIFF on the analysis grid.

from landslip.factors.catalogue import HILLSLOPE, RATES, SURROUNDINGS

FACTOR = f"{RESULTS}/factors/{{factor}}.tif"
INPUTS = expand(FACTOR, factor=study.factor_names)
NEEDED = {
    *study.factor_names,
    *(name for model in study.saved_models for name in settings.model_factors(study, model)),
}


rule derive_terrain:
    """Elevation, slope, aspect, curvatures and relief."""
    input:
        elevation=rules.prepare_dem.output.elevation,
        area=rules.prepare_dem.output.area,
    output:
        rasters=expand(FACTOR, factor=[factor.name for factor in SHAPE]),
    log:
        f"{LOGS}/derive_terrain.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("derive_terrain")
    resources:
        mem_mb=plan.memory("derive_terrain"),
        runtime=plan.minutes("derive_terrain"),
    params:
        key=plan.key("derive_terrain", relief_window=study.terrain.relief_window),
    script:
        "../scripts/derive_terrain.py"


rule derive_rates:
    """The slope of the slope, and of the aspect."""
    input:
        elevation=rules.prepare_dem.output.elevation,
        area=rules.prepare_dem.output.area,
    output:
        rasters=expand(FACTOR, factor=[factor.name for factor in RATES]),
    log:
        f"{LOGS}/derive_rates.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("derive_terrain")
    resources:
        mem_mb=plan.memory("derive_terrain"),
        runtime=plan.minutes("derive_terrain"),
    params:
        key=plan.key("derive_rates"),
    script:
        "../scripts/derive_rates.py"


rule route_flow:
    """Flow over the whole DEM, and the wetness and power that follow from it."""
    input:
        elevation=rules.prepare_dem.output.elevation,
        area=rules.prepare_dem.output.area,
        slope=FACTOR.format(factor="slope"),
    output:
        rasters=expand(FACTOR, factor=[factor.name for factor in FLOW]),
        direction=f"{WORK}/flow_direction.tif",
        accumulation=f"{WORK}/flow_accumulation.tif",
    log:
        f"{LOGS}/route_flow.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("route_flow")
    resources:
        mem_mb=plan.memory("route_flow"),
        runtime=plan.minutes("route_flow"),
    params:
        key=plan.key("route_flow", flow=study.terrain.flow),
    script:
        "../scripts/route_flow.py"


rule measure_streams:
    """Distance to the DEM's streams, or their density."""
    input:
        direction=rules.route_flow.output.direction,
        accumulation=rules.route_flow.output.accumulation,
        area=rules.prepare_dem.output.area,
    output:
        raster=FACTOR,
    log:
        f"{LOGS}/measure_streams/{{factor}}.log",
    wildcard_constraints:
        factor=one_of(factor.name for factor in STREAMS),
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("measure_streams")
    resources:
        mem_mb=plan.memory("measure_streams"),
        runtime=plan.minutes("measure_streams"),
    params:
        key=plan.key("measure_streams", lambda w: settings.streams(study, w.factor)),
    script:
        "../scripts/measure_streams.py"


if around := [factor.name for factor in SURROUNDINGS if factor.name in NEEDED]:

    rule describe_surroundings:
        """Position, steepness, roughness and openness of the land around each cell."""
        input:
            elevation=rules.prepare_dem.output.elevation,
            area=rules.prepare_dem.output.area,
        output:
            rasters=expand(FACTOR, factor=around),
        log:
            f"{LOGS}/describe_surroundings.log",
        conda:
            "../envs/landslip.yaml"
        threads: plan.threads("describe_surroundings")
        resources:
            mem_mb=plan.memory("describe_surroundings"),
            runtime=plan.minutes("describe_surroundings"),
        params:
            key=plan.key("describe_surroundings", names=around),
        script:
            "../scripts/describe_surroundings.py"


if along := [factor.name for factor in HILLSLOPE if factor.name in NEEDED]:

    rule follow_hillslopes:
        """Height above the channel that each cell drains to, and the slope of the ground that drains to it."""
        input:
            elevation=rules.prepare_dem.output.elevation,
            area=rules.prepare_dem.output.area,
            direction=rules.route_flow.output.direction,
            accumulation=rules.route_flow.output.accumulation,
        output:
            rasters=expand(FACTOR, factor=along),
        log:
            f"{LOGS}/follow_hillslopes.log",
        conda:
            "../envs/landslip.yaml"
        threads: plan.threads("follow_hillslopes")
        resources:
            mem_mb=plan.memory("follow_hillslopes"),
            runtime=plan.minutes("follow_hillslopes"),
        params:
            key=plan.key("follow_hillslopes", names=along),
        script:
            "../scripts/follow_hillslopes.py"


rule align_layer:
    """One of the user's layers as a factor."""
    input:
        CHECKED,
        lambda w: plan.made(study.layer_factors[w.factor]),
        area=rules.prepare_dem.output.area,
    output:
        raster=FACTOR,
    log:
        f"{LOGS}/align_layer/{{factor}}.log",
    wildcard_constraints:
        factor=one_of(study.layer_factors),
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("align_layer")
    resources:
        mem_mb=plan.memory("align_layer"),
        runtime=plan.minutes("align_layer"),
    params:
        key=plan.key("align_layer", lambda w: settings.layer(study, w.factor)),
    script:
        "../scripts/align_layer.py"


FACTORS = (
    [
        *INPUTS,
        *rules.derive_terrain.output,
        *rules.route_flow.output.rasters,
        FACTOR.format(factor="distance_to_streams"),
    ]
    if study.dem
    else []
)
