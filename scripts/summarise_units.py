from adapter import run

from landslip.units.statistics_jobs import summarise_units

run(summarise_units, snakemake)
