"""The factors that come from the DEM, by the job that writes them."""

from landslip.factors.definition import Factor

_CURVATURE = "1/(100 m)"
_COMPASS = ["east", "south-east", "south", "south-west", "west", "north-west", "north", "north-east"]

SHAPE = (
    Factor("elevation", unit="m"),
    Factor("slope", unit="°"),
    Factor("aspect", "circular", "°"),
    Factor("curvature", unit=_CURVATURE, curvature="convex_positive"),
    Factor("plan_curvature", unit=_CURVATURE, curvature="convex_positive"),
    Factor("profile_curvature", unit=_CURVATURE, curvature="convex_negative"),
    Factor("relief", unit="m"),
)
FLOW = (
    Factor(
        "flow_direction",
        "categorical",
        categories={0: "outlet"} | {2**k: name for k, name in enumerate(_COMPASS)},
    ),
    Factor("flow_accumulation", unit="cells", skewed=True),
    Factor("twi"),
    Factor("spi", unit="m", skewed=True),
)
STREAMS = (
    Factor("distance_to_streams", unit="m", skewed=True),
    Factor("stream_density", unit="km/km²"),
)
TERRAIN = {factor.name: factor for factor in (*SHAPE, *FLOW, *STREAMS)}
