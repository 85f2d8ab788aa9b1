from adapter import run

from landslip.report.page import write_report

run(write_report, snakemake)
