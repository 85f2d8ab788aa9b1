from adapter import run

from landslip.demo import make_demo

run(make_demo, snakemake)
