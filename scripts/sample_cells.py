from adapter import run

from landslip.samples.cell_jobs import sample_cells

run(sample_cells, snakemake)
