from adapter import run

from landslip.inputs.stage import download

run(download, snakemake)
