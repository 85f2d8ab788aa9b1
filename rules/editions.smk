# Today's map beside the editions that `landslip freeze` kept.

COMPARISON = f"{RESULTS}/editions/{{edition}}"


rule compare_edition:
    """Where classes changed since an edition, and how well it foresaw the landslides added since."""
    input:
        CHECKED,
        plan.made(study.inventory),
        classes=f"{RESULTS}/classes.tif",
        elevation=FACTOR.format(factor="elevation") if study.inventory else [],
        ground=GROUND if study.inventory else [],
    output:
        change=f"{COMPARISON}/change.tif",
        style=f"{COMPARISON}/change.qml",
        transitions=f"{COMPARISON}/transitions.csv",
        prediction=f"{COMPARISON}/prediction.csv",
        landslides=f"{COMPARISON}/new_landslides.csv",
        summary=f"{COMPARISON}/comparison.json",
    log:
        f"{LOGS}/compare_edition/{{edition}}.log",
    wildcard_constraints:
        edition=one_of(plan.editions),
    conda:
        "../envs/landslip.yaml"
    threads: plan.threads("compare_edition")
    resources:
        mem_mb=plan.memory("compare_edition"),
        runtime=plan.minutes("compare_edition"),
    params:
        key=plan.key("compare_edition", lambda w: plan.edition(w.edition)),
    script:
        "../scripts/compare_edition.py"


EDITIONS = expand(rules.compare_edition.output.summary, edition=plan.editions) if MAPPED else []
