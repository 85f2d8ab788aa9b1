from adapter import run

from landslip.factors.terrain_jobs import derive_terrain

run(derive_terrain, snakemake)
