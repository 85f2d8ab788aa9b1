from adapter import run

from landslip.report.unit_figure import draw_unit_quality

run(draw_unit_quality, snakemake)
