from adapter import run

from landslip.weighting.stage import weigh_factors

run(weigh_factors, snakemake)
