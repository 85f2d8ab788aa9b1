# Cells, slope units and a user's own table all become the same sample table.

SAMPLES = f"{WORK}/{{unit}}/samples.npz"
LISTING = f"{RESULTS}/{{unit}}/samples.csv"
GROUND = f"{WORK}/ground.tif"


if study.table:

    rule sample_table:
        """Read a ready table of samples."""
        input:
            CHECKED,
            plan.made(study.table),
        output:
            samples=SAMPLES.format(unit="grid"),
            listing=LISTING.format(unit="grid"),
        log:
            f"{LOGS}/sample_table.log",
        conda:
            "../envs/landslip.yaml"
        threads: plan.threads("sample_table")
        resources:
            mem_mb=plan.memory("sample_table"),
            runtime=plan.minutes("sample_table"),
        params:
            key=plan.key(
                "sample_table", table=study.table, block_size=study.validation.block_size, seed=study.seed
            ),
        script:
            "../scripts/sample_table.py"

else:

    rule sample_cells:
        """Locate the landslides, and draw stable cells from the surveyed ground."""
        input:
            CHECKED,
            plan.made(settings.cell_sampling(study)),
            rasters=INPUTS,
            mask=rules.prepare_dem.output.area,
            elevation=FACTOR.format(factor="elevation"),
            slope=FACTOR.format(factor="slope"),
        output:
            samples=SAMPLES.format(unit="grid"),
            listing=LISTING.format(unit="grid"),
            ground=GROUND,
            landslides=f"{RESULTS}/inputs/landslides.csv",
        log:
            f"{LOGS}/sample_cells.log",
        conda:
            "../envs/landslip.yaml"
        threads: plan.threads("sample_cells")
        resources:
            mem_mb=plan.memory("sample_cells"),
            runtime=plan.minutes("sample_cells"),
        params:
            key=plan.key("sample_cells", settings.cell_sampling(study)),
        script:
            "../scripts/sample_cells.py"


rule sample_units:
    """Label the slope units, and describe them."""
    input:
        cells=SAMPLES.format(unit="grid"),
        ground=GROUND,
        units=rules.draw_units.output.raster,
        polygons=rules.draw_units.output.polygons,
        statistics=rules.summarise_units.output.statistics,
    output:
        samples=SAMPLES.format(unit="slope_units"),
        listing=LISTING.format(unit="slope_units"),
        described=f"{RESULTS}/slope_units/statistics.gpkg",
    log:
        f"{LOGS}/sample_units.log",
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("sample_units")
    resources:
        mem_mb=plan.memory("sample_units"),
        runtime=plan.minutes("sample_units"),
    params:
        key=plan.key("sample_units", sampling=study.sampling, seed=study.seed),
    script:
        "../scripts/sample_units.py"
