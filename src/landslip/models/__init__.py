"""Every method, behind one estimator and one registry."""
