import numpy as np
import pytest
import shapely
from rasterio import Affine

from landslip.units.polygons import unit_polygons

TRANSFORM = Affine(30, 0, 500_000, 0, -30, -4_000)


@pytest.mark.parametrize("seed", range(20))
def test_polygons_are_the_union_of_their_cells(seed):
    """Noise gives holes, islands in holes, and every way of touching at a corner."""
    ids = np.random.default_rng(seed).choice([0, 2, 5, 9], (14, 17), p=[0.1, 0.1, 0.65, 0.15])
    polygons = unit_polygons(ids, TRANSFORM)
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    for unit, polygon in zip([2, 5, 9], polygons, strict=True):
        rows, columns = np.nonzero(ids == unit)
        west, north = 500_000 + 30 * columns, -4_000 - 30 * rows
        assert polygon.equals(shapely.union_all(shapely.box(west, north - 30, west + 30, north)))


def test_a_straight_edge_has_vertices_only_where_units_meet():
    top, left, _ = unit_polygons(np.array([[1, 1, 1, 1], [2, 2, 3, 3]]), TRANSFORM)
    assert top.geom_type == "Polygon" and top.exterior.is_ccw
    assert (len(top.exterior.coords), len(left.exterior.coords)) == (6, 5)


def test_no_units():
    assert len(unit_polygons(np.zeros((3, 3), np.int32), TRANSFORM)) == 0
