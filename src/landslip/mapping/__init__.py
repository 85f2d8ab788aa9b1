"""Applying a model to the whole area, and classing its scores."""
