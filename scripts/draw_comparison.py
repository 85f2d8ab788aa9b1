from adapter import run

from landslip.report.comparison_figures import draw_comparison

run(draw_comparison, snakemake)
