# The few functions that need Snakemake's own objects.


def tiles_of(wildcards):
    checkpoints.digest_tiles.get()
    return expand(TILE, **wildcards, tile=plan.tiles())


def shown(path, caption, category, figure, **more):
    """An output that `snakemake --report` includes."""
    labels = {"figure": figure} | more.pop("labels", {})
    return report(path, caption=f"captions/{caption}.rst", category=category, labels=labels, **more)


def of_each(pairs, *files):
    return [f"{RESULTS}/{unit}/{model}/{file}" for unit, model in pairs for file in files]


def weighting_of(wildcards):
    """Only a model that works on factor classes depends on them."""
    if settings.uses_classes(study, wildcards.model):
        return rules.weigh_factors.output.context.format(unit=wildcards.unit)
    return []
