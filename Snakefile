"""Landslide susceptibility maps: snakemake --cores 16 --configfile study.yaml [target]"""


include: "rules/study.smk"
include: "rules/inputs.smk"
include: "rules/factors.smk"
include: "rules/units.smk"
include: "rules/samples.smk"
include: "rules/weighting.smk"
include: "rules/models.smk"
include: "rules/mapping.smk"
include: "rules/validation.smk"


rule all:
    default_target: True
    input:
        FACTORS,
        WEIGHTS,
        MAPS,
        VALIDATION,


rule factors:
    input:
        FACTORS,


rule slope_units:
    input:
        rules.draw_units.output,


rule weights:
    input:
        WEIGHTS,


rule maps:
    input:
        MAPS,
