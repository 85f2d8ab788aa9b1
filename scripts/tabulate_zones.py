from adapter import run

from landslip.mapping.planning import tabulate_zones

run(tabulate_zones, snakemake)
