from adapter import run

from landslip.factors.flow_jobs import route_flow

run(route_flow, snakemake)
