# Convolutional networks. These rules stand in for those that treat each cell by itself.

from landslip.models.deep.networks import FETCHED
from landslip.workflow.resources import Cost

NETWORKS = settings.networks(study)
OWN_NETWORKS = [model for model in NETWORKS if model in MODELS]
NETWORK_THREADS = 8
# Training takes a set number of patches, so only its reading and scoring grow with the area.
TRAINING, APPLYING = Cost(2400, 0, 60, 120), Cost(2000, 0, 60, 30)


if NETWORKS and study.dem:

    ruleorder: train_network_fold > train_fold
    ruleorder: train_network > train_model
    ruleorder: map_network > map_cells
    ruleorder: assess_network > assess_model

    rule fetch_encoder:
        """Fetch an encoder's ImageNet weights once, on the machine that has the internet."""
        input:
            CHECKED,
        output:
            weights=f"{FETCHED}/{{encoder}}.safetensors",
        log:
            "results/downloads/logs/{encoder}.log",
        localrule: True
        conda:
            "../envs/landslip.yaml"
        threads: plan.threads("download")
        resources:
            mem_mb=plan.memory("download"),
            runtime=plan.minutes("download"),
        params:
            key=plan.key("fetch_encoder", lambda w: {"encoder": w.encoder}),
        script:
            "../scripts/fetch_encoder.py"

    rule outline_landslides:
        """Find all the cells of each landslide, and of its source part."""
        input:
            plan.made(study.inventory),
            elevation=FACTOR.format(factor="elevation"),
            ground=GROUND,
        output:
            outlines=f"{WORK}/outlines.npz",
        log:
            f"{LOGS}/outline_landslides.log",
        conda:
            "../envs/landslip.yaml"
        threads: 1
        resources:
            mem_mb=plan.memory("sample_cells"),
            runtime=plan.minutes("sample_cells"),
        params:
            key=plan.key("outline_landslides", inventory=study.inventory, polygons=study.sampling.polygons),
        script:
            "../scripts/outline_landslides.py"

    rule train_network_fold:
        """Fit a network on one fold. After a kill, it resumes."""
        input:
            samples=SAMPLES,
            rasters=INPUTS,
            ground=GROUND,
            outlines=rules.outline_landslides.output.outlines if settings.uses_outlines(study) else [],
            weights=lambda w: settings.fetched_weights(study, w.model),
        output:
            **rules.train_fold.output,
        log:
            f"{LOGS}/train_fold/{{unit}}/{{model}}/{{fold}}.log",
        wildcard_constraints:
            unit="grid",
            model=one_of(OWN_NETWORKS),
            fold=r"[a-z_]+-\d+",
        conda:
            "../envs/landslip.yaml"
        threads: lambda w: settings.network_threads(study, w.model)
        resources:
            mem_mb=lambda w, attempt: TRAINING.memory_mb(plan.cells, attempt),
            runtime=lambda w, attempt: TRAINING.minutes(plan.cells, attempt),
            gpu=lambda w: settings.gpus(study, w.model),
        params:
            key=plan.key(
                "train_network_fold",
                lambda w: settings.network_training(
                    study, w.model, f"{WORK}/grid/{w.model}/checkpoints/{w.fold}"
                )
                | {"fold": w.fold},
            ),
        script:
            "../scripts/train_network_fold.py"

    rule train_network:
        """Fit a network on all the surveyed ground. After a kill, it resumes."""
        input:
            **rules.train_network_fold.input,
            fitted=lambda w: expand(
                rules.train_fold.output.fitted, **w, fold=settings.separate_folds(study, w.model, plan.large)
            ),
        output:
            **dict(rules.train_model.output.items(), tables=directory(str(rules.train_model.output.tables))),
        log:
            f"{LOGS}/train_model/{{unit}}/{{model}}.log",
        wildcard_constraints:
            unit="grid",
            model=one_of(OWN_NETWORKS),
        conda:
            "../envs/landslip.yaml"
        threads: lambda w: settings.network_threads(study, w.model)
        resources:
            mem_mb=lambda w, attempt: TRAINING.memory_mb(plan.cells, attempt),
            runtime=lambda w, attempt: TRAINING.minutes(plan.cells, attempt),
            gpu=lambda w: settings.gpus(study, w.model),
        params:
            key=plan.key(
                "train_network",
                lambda w: settings.network_training(
                    study, w.model, f"{WORK}/grid/{w.model}/checkpoints/final"
                )
                | {"about": settings.about(study, w.unit)},
            ),
        script:
            "../scripts/train_network.py"

    rule map_network:
        """Score every cell, in overlapping windows."""
        input:
            model=rules.train_model.output.model,
            rasters=lambda w: expand(FACTOR, factor=settings.model_factors(study, w.model)),
        output:
            susceptibility=SUSCEPTIBILITY,
        log:
            f"{LOGS}/map/{{unit}}/{{model}}.log",
        wildcard_constraints:
            unit="grid",
            model=one_of(NETWORKS),
        conda:
            "../envs/landslip.yaml"
        threads: NETWORK_THREADS
        resources:
            mem_mb=lambda w, attempt: APPLYING.memory_mb(plan.cells, attempt),
            runtime=lambda w, attempt: APPLYING.minutes(plan.cells, attempt),
            gpu=lambda w: settings.gpus(study, w.model),
        params:
            key=plan.key("map_network", lambda w: {"device": settings.device(study, w.model)}),
        script:
            "../scripts/map_network.py"

    rule assess_network:
        """Measure one network on every fold, and find what drives it."""
        input:
            **rules.assess_model.input,
            rasters=INPUTS,
        output:
            **rules.assess_model.output,
        log:
            f"{LOGS}/assess_model/{{unit}}/{{model}}.log",
        wildcard_constraints:
            unit="grid",
            model=one_of(NETWORKS),
        conda:
            "../envs/landslip.yaml"
        threads: NETWORK_THREADS
        resources:
            mem_mb=lambda w, attempt: APPLYING.memory_mb(0, attempt),
            runtime=lambda w, attempt: APPLYING.minutes(0, attempt),
            gpu=lambda w: settings.gpus(study, w.model),
        params:
            key=plan.key(
                "assess_network", lambda w: {"device": settings.device(study, w.model), "seed": study.seed}
            ),
        script:
            "../scripts/assess_network.py"
