"""What every map says about itself."""

CAUTION = "A relative index of where landslides start, not a probability. Runout is not shown."
