from adapter import run

from landslip.factors.flow_jobs import measure_streams

run(measure_streams, snakemake)
