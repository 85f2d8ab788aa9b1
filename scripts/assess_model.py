from adapter import run

from landslip.validation.assessment import assess_model

run(assess_model, snakemake)
