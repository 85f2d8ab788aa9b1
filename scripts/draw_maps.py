from adapter import run

from landslip.report.map_figures import draw_maps

run(draw_maps, snakemake)
