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
RATES = (Factor("slope_of_slope", unit="°"), Factor("slope_of_aspect", unit="°"))
STREAMS = (
    Factor("distance_to_streams", unit="m", skewed=True),
    Factor("stream_density", unit="km/km²"),
)

# Each measure's unit, and its radii in metres.
_AROUND = {
    "topographic_position": ("m", (100, 300, 1000)),
    "mean_slope": ("°", (100, 300, 1000)),
    "roughness": (_CURVATURE, (100, 300, 1000)),
    "height_above_lowest": ("m", (100, 300, 1000)),
    "depth_below_highest": ("m", (100, 300, 1000)),
}
SIGHT_MEASURES = {
    "steepest_descent": ("°", (100,)),
    "steepest_ascent": ("°", (100, 300)),
    "negative_openness": ("°", (300,)),
}
_KINDS = _AROUND | SIGHT_MEASURES
MEASURES = {
    f"{measure}_{radius}m": (measure, radius) for measure, (_, radii) in _KINDS.items() for radius in radii
}
"""The measure and the radius of each factor of the surroundings."""
SURROUNDINGS = tuple(Factor(name, unit=_KINDS[measure][0]) for name, (measure, _) in MEASURES.items())
HILLSLOPE = (Factor("height_above_river", unit="m", skewed=True), Factor("catchment_slope", unit="°"))
TERRAIN = {factor.name: factor for factor in (*SHAPE, *FLOW, *STREAMS, *RATES, *SURROUNDINGS, *HILLSLOPE)}
