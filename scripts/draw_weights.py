from adapter import run

from landslip.report.weight_figures import draw_weights

run(draw_weights, snakemake)
