from adapter import run

from landslip.report.edition_figure import draw_change

run(draw_change, snakemake)
