"""Slope units: mapping units bounded by ridges and valleys."""
