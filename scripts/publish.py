from adapter import run

from landslip.workflow.publishing import publish

run(publish, snakemake)
