from adapter import run

from landslip.models.deep.outlines import outline_landslides

run(outline_landslides, snakemake)
