from adapter import run

from landslip.validation.networks import assess_network

run(assess_network, snakemake)
