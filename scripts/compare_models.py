from adapter import run

from landslip.validation.comparison import compare_models

run(compare_models, snakemake)
