from adapter import run

from landslip.samples.unit_jobs import sample_units

run(sample_units, snakemake)
