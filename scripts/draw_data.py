from adapter import run

from landslip.report.map_figures import draw_data

run(draw_data, snakemake)
