from adapter import run

from landslip.inputs.stage import prepare_dem

run(prepare_dem, snakemake)
