from adapter import run

from landslip.mapping.tiles import digest_tiles

run(digest_tiles, snakemake)
