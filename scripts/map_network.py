from adapter import run

from landslip.mapping.networks import map_network

run(map_network, snakemake)
