from adapter import run

from landslip.factors.terrain_jobs import derive_rates

run(derive_rates, snakemake)
