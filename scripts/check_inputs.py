from adapter import run

from landslip.workflow.check import check_inputs

run(check_inputs, snakemake)
