"""One scikit-learn classifier per file, each trained on an encoded matrix."""
