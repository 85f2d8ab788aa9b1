"""The colours that GIS styles and pictures share. The ramps are ColorBrewer's (Brewer 2003)."""

import numpy as np

RAMP = ("#ffffcc", "#fed976", "#fd8d3c", "#e31a1c", "#800026")
"""YlOrRd. It darkens steadily, so it reads in grey and with any colour vision."""
BLUES = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b")
DIVERGING = ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b")
APPLICABILITY = {"Like the training ground": "#f0f0f0", "Unlike it: not validated": "#54278f"}


def blend(ramp: tuple[str, ...], positions: np.ndarray) -> list[str]:
    """The ramp's colours at positions from 0 to 1."""
    anchors = np.array([list(bytes.fromhex(colour[1:])) for colour in ramp])
    channels = [np.interp(positions, np.linspace(0, 1, len(ramp)), channel) for channel in anchors.T]
    return ["#" + bytes(rgb).hex() for rgb in np.rint(channels).astype(int).T.tolist()]
