from adapter import run

from landslip.validation.companions import qualify_map

run(qualify_map, snakemake)
