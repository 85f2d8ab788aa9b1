from adapter import run

from landslip.models.deep.stage import train_network_fold

run(train_network_fold, snakemake)
