from adapter import run

from landslip.factors.surroundings_jobs import describe_surroundings

run(describe_surroundings, snakemake)
