from adapter import run

from landslip.mapping.tiles import assemble_map

run(assemble_map, snakemake)
