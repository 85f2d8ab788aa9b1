from adapter import run

from landslip.models.deep.fetching import fetch_encoder

run(fetch_encoder, snakemake)
