from adapter import run

from landslip.models.deep.stage import train_network

run(train_network, snakemake)
