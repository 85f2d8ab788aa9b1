from adapter import run

from landslip.models.stage import train_fold

run(train_fold, snakemake)
