from adapter import run

from landslip.samples.table_jobs import sample_table

run(sample_table, snakemake)
