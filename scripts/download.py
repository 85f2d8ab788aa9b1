from adapter import run

from landslip.inputs.downloads import download

run(download, snakemake)
