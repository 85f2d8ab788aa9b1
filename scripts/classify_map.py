from adapter import run

from landslip.mapping.classing import classify_map

run(classify_map, snakemake)
