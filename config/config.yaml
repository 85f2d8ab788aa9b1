# The demo, which `snakemake` runs when it is given no --configfile. The workflow makes these files.
name: demo
description: "Demo: a real DEM (Jacksboro, Tennessee) with simulated landslides and layers"
dem: results/demo/data/dem.tif
inventory: {path: results/demo/data/simulated_landslides.gpkg, date: year}
layers:
  geology: {path: results/demo/data/simulated_geology.gpkg, kind: categorical, field: rock}
  faults: {path: results/demo/data/simulated_faults.gpkg, kind: distance}
  rainfall: {path: results/demo/data/simulated_rain_gauges.csv, kind: rainfall}
models: [weights_of_evidence, logistic_regression, random_forest, xgboost]
