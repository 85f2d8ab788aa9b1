from adapter import run

from landslip.mapping.prediction import map_units

run(map_units, snakemake)
