# Hunza, Pakistan: three bivariate methods and three deep networks. The networks need `make install-deep`.
# In your config: `recipe: hunza`, `dem`, `inventory`, and a path for each layer that you have.
factors: [slope, aspect, curvature, spi]
layers:
  lithology: {kind: categorical, optional: true}
  land_cover: {kind: categorical, optional: true}
  faults: {kind: distance, optional: true}
  roads: {kind: distance, optional: true}
  rivers: {kind: distance, optional: true}
  rainfall: {kind: rainfall, optional: true}
units: [grid]
sampling: {polygons: all}
weighting:
  factors:
    slope: [10, 20, 30, 40, 50, 60]
    faults: [500, 1000, 2000, 3000, 4000, 5000]
    roads: [500, 1000, 1500, 2000]
    rivers: [200, 400, 600, 800]
validation: {split: random, test_fraction: 0.3}
models: [frequency_ratio, weights_of_evidence, fuzzy_divergence, unet, deeplabv3plus, inceptionv3]
classes: {method: natural_breaks, count: 4}
