"""Landslide susceptibility mapping.

Data flows one way and imports follow it:
inputs, factors, units, samples, weighting, models, mapping, validation, report.
"""
