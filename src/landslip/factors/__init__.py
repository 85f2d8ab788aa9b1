"""Conditioning factors on the analysis grid."""
