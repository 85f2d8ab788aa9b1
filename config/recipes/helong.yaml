# Helong, China: a neural network and an SVM on curvature-watershed slope units, beside grid cells.
# In your config: `recipe: helong`, `dem`, `inventory`, and a path for each layer that you have.
factors: [elevation, slope, aspect, curvature, relief]
layers:
  lithology: {kind: categorical, optional: true}
  land_cover: {kind: categorical, optional: true}
  faults: {kind: distance, optional: true}
  rivers: {kind: distance, optional: true}
  rainfall: {kind: rainfall, optional: true}
units: [grid, slope_units]
slope_units: {method: curvature_watershed, working_resolution: 80, smoothing_radius: 3}
sampling: {negatives_per_landslide: 1, min_distance: 800}
validation: {split: random, folds: 5}
models:  # For the paper's AHP, add `ahp: {}` to these and your judgements under weighting.ahp.
  ann:
    method: mlp
    params: {activation: logistic, solver: sgd, learning_rate_init: 0.3, momentum: 0.3, max_iter: 500}
    tuning: {space: {extra_units: [0, 10]}}
  svm: {params: {C: 0.8, gamma: 0.5}}
  information_value: {}
classes: {method: natural_breaks, count: 5}
