"""Classes of each factor, and how strongly each class goes with landslides."""
