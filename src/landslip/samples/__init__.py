"""The table of landslide and stable samples, and its folds."""
