from adapter import run

from landslip.report.map_figures import draw_recommended

run(draw_recommended, snakemake)
