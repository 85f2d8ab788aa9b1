# Muzaffarabad, Pakistan: an SVM and a neural network, each with and without particle swarm tuning.
# In your config: `recipe: muzaffarabad`, `dem`, `inventory`, and a path for each layer that you have.
factors: [elevation, slope, aspect, curvature, flow_direction]
layers:
  lithology: {kind: categorical, optional: true}
  faults: {kind: density, optional: true}
  roads: {kind: density, optional: true}
  rivers: {kind: density, optional: true}
  ndvi: {kind: ndvi, optional: true}
  ndwi: {kind: ndwi, optional: true}
  rainfall: {kind: erosivity, optional: true}
  earthquake_intensity: {kind: continuous, optional: true}
units: [grid]
sampling: {negatives_per_landslide: 1, polygons: point}
weighting:  # Your own 1-5 ranks go under weighting.factors; otherwise the data rank the classes.
  method: natural_breaks
  count: 5
  max_vif: 10
  factors: {curvature: natural_breaks}
validation: {split: random, test_fraction: 0.33, folds: 10}
models:
  svm: {inputs: ranks, overlay: true}
  ann: {method: mlp, inputs: ranks, overlay: true, params: {activation: tanh}}
  pso_svm: {method: svm, inputs: ranks, overlay: true, tuning: pso}
  pso_ann: {method: mlp, inputs: ranks, overlay: true, params: {activation: tanh}, tuning: pso}
classes: {method: natural_breaks, count: 5}
