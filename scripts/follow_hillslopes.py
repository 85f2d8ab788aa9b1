from adapter import run

from landslip.factors.hillslope_jobs import follow_hillslopes

run(follow_hillslopes, snakemake)
