from adapter import run

from landslip.mapping.planning import outline_classes

run(outline_classes, snakemake)
