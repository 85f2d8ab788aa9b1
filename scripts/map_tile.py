from adapter import run

from landslip.mapping.tiles import map_tile

run(map_tile, snakemake)
