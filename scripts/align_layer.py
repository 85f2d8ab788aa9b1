from adapter import run

from landslip.factors.layer_jobs import align_layer

run(align_layer, snakemake)
