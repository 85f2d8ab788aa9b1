from adapter import run

from landslip.workflow.check_models import check_models

run(check_models, snakemake)
