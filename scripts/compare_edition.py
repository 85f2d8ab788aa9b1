from adapter import run

from landslip.validation.editions import compare_edition

run(compare_edition, snakemake)
