# An'yuan County, China: six models on the frequency ratios of eleven factors.
# In your config: `recipe: anyuan`, `dem`, `inventory`, and a path for each layer that you have.
factors: [elevation, slope, aspect, slope_of_slope, slope_of_aspect, relief, distance_to_streams]
layers:
  lithology: {kind: categorical, optional: true}
  ndvi: {kind: ndvi, optional: true}
  ndbi: {kind: ndbi, optional: true}
  mndwi: {kind: mndwi, optional: true}
units: [grid]
sampling: {polygons: all}
weighting:
  method: natural_breaks
  count: 8
  max_vif: 5
  factors: {distance_to_streams: [300, 600, 900]}
validation: {split: random_cells, test_fraction: 0.3}
models:
  logistic_regression: {inputs: frequency_ratio, params: {C: null}}
  rbf_network: {inputs: frequency_ratio, params: {units: 10}}
  mlp:
    inputs: frequency_ratio
    params: {hidden_layer_sizes: [8, 8], solver: sgd, learning_rate_init: 0.01, momentum: 0.25, max_iter: 500}
  svm: {inputs: frequency_ratio, params: {C: 9, gamma: 0.6}}
  chaid: {inputs: frequency_ratio}
  random_forest: {inputs: frequency_ratio, params: {n_estimators: 500, max_features: 4}}
classes: {breaks: [0.2, 0.4, 0.6, 0.8]}
