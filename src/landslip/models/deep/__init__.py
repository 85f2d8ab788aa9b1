"""Convolutional networks, which see the ground around a cell. They need the `deep` extra."""
