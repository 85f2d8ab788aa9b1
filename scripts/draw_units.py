from adapter import run

from landslip.units.stage import draw_units

run(draw_units, snakemake)
