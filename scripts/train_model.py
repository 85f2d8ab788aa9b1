from adapter import run

from landslip.models.stage import train_model

run(train_model, snakemake)
