# The Kamyaran-Sarvabad road, Iran: a random forest, a pruned decision tree and an SVM.
# In your config: `recipe: kamyaran`, `dem`, `inventory`, and a path for each layer that you have.
factors: [elevation, slope, aspect, curvature, spi, twi]
layers:
  lithology: {kind: categorical, optional: true}
  land_cover: {kind: categorical, optional: true}
  faults: {kind: [distance, density], optional: true}
  roads: {kind: [distance, density], optional: true}
  rivers: {kind: [distance, density], optional: true}
units: [grid]
sampling: {negatives_per_landslide: 1, polygons: point}
weighting:
  factors:
    slope: [5, 10, 20, 30, 40, 50]
    elevation: {method: equal_intervals, count: 7}
    faults_distance: [500, 1000, 1500, 2000]
    roads_distance: [500, 1000, 1500, 2000]
    rivers_distance: [500, 1000, 1500, 2000]
validation: {split: random, test_fraction: 0.3}
models:
  random_forest: {}
  decision_tree: {}
  svm: {}
  forest_overlay: {method: random_forest, overlay: true}  # The paper maps by weighted sums of classes.
classes: {method: natural_breaks, count: 5}
