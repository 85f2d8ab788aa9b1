"""Weighted sums of Gaussians, as an RBF support vector machine scores with, and the solver for their weights.

Centres are laid out in blocks of `LANES`. A block has a row of coordinates for each numeric column, and for
each categorical column a row of squared distances per category, so that a factor costs one addition however
many categories it has. Distances are scaled so that the Gaussian is 2 ** -distance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import models, register_model

from landslip.models.scorers.base import logistic, require, require_array, require_levels

LANES = 64
TILE_ROWS = 64
# Candidates are compared as integers that end in their index, which lets the compiler vectorise the search.
INDEX_BITS = 20
KEY_SCALE, KEY_LIMIT = 2.0**24, 2.0**18
# 2 ** -x for x from -0.5 to 0.5, highest power first: interpolation at Chebyshev nodes, within 1e-8.
POWER_OF_HALF = np.polynomial.Chebyshev.interpolate(lambda x: 0.5**x, 6, (-0.5, 0.5))
COEFFICIENTS = POWER_OF_HALF.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()

# Numba's stubs count the typing context among an intrinsic's arguments.
intrinsic: Any = extending.intrinsic


@dataclass(frozen=True, eq=False)
class GaussianSum:
    levels: np.ndarray
    scale: float
    """Multiplies the numeric columns."""
    centres: np.ndarray
    """(blocks, rows, LANES): the numeric columns' rows, then the categorical columns'."""
    weights: np.ndarray
    """(blocks, LANES), with 0 for the padding."""
    slope: float
    intercept: float
    """The log-odds are `slope * sum + intercept`."""

    def score(self, X: np.ndarray) -> np.ndarray:
        sums = sum_gaussians(self.centres, self.weights, *locate(X, self.levels, self.scale))
        return logistic(sums * np.float32(self.slope) + np.float32(self.intercept))

    def check(self, columns: int) -> None:
        require_levels(self.levels, columns)
        require_array(self.centres, np.float32, (None, self.levels.sum() + columns, LANES), "support vectors")
        require_array(self.weights, np.float32, (len(self.centres), LANES), "support vectors")
        require(np.isfinite(self.scale + self.slope + self.intercept), "calibration")


def locate(X: np.ndarray, levels: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Each row's scaled coordinates, and the rows of a block of centres that belong to its categories."""
    numbers = np.multiply(X[:, levels == 0], np.float32(scale), dtype=np.float32, order="C")
    counts = levels[levels > 0]
    first = numbers.shape[1] + np.cumsum(counts + 1) - counts - 1
    return numbers, np.add(X[:, levels > 0].astype(np.int64).clip(0, counts), first, order="C")


def in_blocks(values: np.ndarray) -> np.ndarray:
    """(centres, ...) as (blocks, ..., LANES), padded with zeros."""
    padded = np.zeros((-(-len(values) // LANES), LANES, *values.shape[1:]), np.float32)
    padded.reshape(len(padded) * LANES, *values.shape[1:])[: len(values)] = values
    return np.ascontiguousarray(np.moveaxis(padded, 1, -1))


class Lanes(types.Type):
    """`LANES` floats in registers. LLVM lowers them to whatever vectors the processor has."""


lanes = Lanes("landslip.Lanes")
FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, FLOATS)


def _emit(code: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, arguments: code(builder, *arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, FLOATS.as_pointer()), [arguments[1]])


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    kind = ir.FunctionType(FLOATS, [FLOATS] * 3)
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), [a, b, c]
    )


@intrinsic
def _load(_: Any, array: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return lanes(array, types.int64), generate


@intrinsic
def _store(_: Any, array: Any, row: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.int64, lanes), generate


@intrinsic
def _repeat(_: Any, value: Any) -> Any:
    def code(builder: Any, value: Any) -> Any:
        first = builder.insert_element(FLOATS(None), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, INTEGERS(None))

    return lanes(types.float32), _emit(code)


@intrinsic
def _add(_: Any, a: Any, b: Any) -> Any:
    return lanes(lanes, lanes), _emit(ir.IRBuilder.fadd)


@intrinsic
def _multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    return lanes(lanes, lanes, lanes), _emit(_fused)


@intrinsic
def _total(_: Any, values: Any) -> Any:
    def code(builder: Any, values: Any) -> Any:
        for step in range(1, LANES.bit_length()):
            partner = INTEGERS([lane ^ (LANES >> step) for lane in range(LANES)])
            values = builder.fadd(values, builder.shuffle_vector(values, values, partner))
        return builder.extract_element(values, ir.IntType(32)(0))

    return types.float32(lanes), _emit(code)


@intrinsic
def _power_of_half(_: Any, exponent: Any) -> Any:
    def code(builder: Any, exponent: Any) -> Any:
        # The cap keeps products clear of subnormal numbers, which are slow.
        exponent = builder.select(builder.fcmp_ordered("<", exponent, FLOATS(80.0)), exponent, FLOATS(80.0))
        # Adding 1.5 x 2^23 rounds to a whole number, and leaves it in the lowest bits.
        shifted = builder.fadd(exponent, FLOATS(1.5 * 2**23))
        fraction = builder.fsub(exponent, builder.fsub(shifted, FLOATS(1.5 * 2**23)))
        power = FLOATS(COEFFICIENTS[0])
        for coefficient in COEFFICIENTS[1:]:
            power = _fused(builder, power, fraction, FLOATS(coefficient))
        whole = builder.shl(builder.bitcast(shifted, INTEGERS), INTEGERS(23))
        return builder.bitcast(builder.sub(builder.bitcast(power, INTEGERS), whole), FLOATS)

    return lanes(lanes), _emit(code)


@njit(inline="always")
def _gaussians(centres: np.ndarray, block: int, numbers: np.ndarray, categories: np.ndarray, row: Any) -> Any:
    first = block * centres.shape[1]
    distance = _repeat(0.0)
    for column in range(numbers.shape[1]):
        difference = _add(_load(centres, first + column), _repeat(-numbers[row, column]))
        distance = _multiply_add(difference, difference, distance)
    for column in range(categories.shape[1]):
        distance = _add(distance, _load(centres, first + categories[row, column]))
    return _power_of_half(distance)


@njit(cache=True, nogil=True)
def _aligned(size: int) -> np.ndarray:
    buffer = np.zeros(size + 16, np.float32)
    start = -np.int64(buffer.ctypes.data) % 64 // 4
    return buffer[start : start + size]


@njit(cache=True, nogil=True)
def _aligned_copy(centres: np.ndarray) -> np.ndarray:
    """A vector that straddles two cache lines takes twice as long to load."""
    source, copy = centres.ravel(), _aligned(centres.size)
    for index in range(len(source)):
        copy[index] = source[index]
    return copy.reshape(centres.shape)


@njit(cache=True, nogil=True)
def sum_gaussians(
    centres: np.ndarray, weights: np.ndarray, numbers: np.ndarray, categories: np.ndarray
) -> np.ndarray:
    centres, partial = _aligned_copy(centres), _aligned(TILE_ROWS * LANES)
    sums = np.empty(len(numbers), np.float32)
    for start in range(0, len(sums), TILE_ROWS):
        rows = min(TILE_ROWS, len(sums) - start)
        for block in range(len(centres)):
            weight = _load(weights, block)
            for row in range(rows):
                values = _gaussians(centres, block, numbers, categories, np.uint64(start + row))
                _store(partial, row, _multiply_add(values, weight, _load(partial, row)))
        for row in range(rows):
            sums[start + row] = _total(_load(partial, row))
            _store(partial, row, _repeat(0.0))
    return sums


@njit(inline="always")
def _key(value: float, index: int) -> int:
    return np.int64(np.int64(value * KEY_SCALE) << INDEX_BITS | index)  # type: ignore[return-value]


@njit(inline="always")
def _barriers(weight: float, bound: float) -> tuple[float, float]:
    return -KEY_LIMIT * (weight >= max(bound, 0)), KEY_LIMIT * (weight <= min(bound, 0))


@njit(cache=True, nogil=True, error_model="numpy")
def improve_pairs(
    centres: np.ndarray,
    numbers: np.ndarray,
    categories: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    residuals: np.ndarray,
    tolerance: float,
    steps: int,
) -> None:
    """Steps on a support vector machine's dual, choosing pairs as Fan, Chen and Lin (2005) do.

    Sample i is also centre i. Its weight lies between 0 and `bounds[i]`, whose sign is its class's, and its
    residual is that sign less its sum of Gaussians. Both are updated in place. Kernel rows are computed
    afresh, which is as quick as fetching them from a cache in main memory.
    """
    samples, centres = len(bounds), _aligned_copy(centres)
    # Added to a residual, these put a weight that cannot rise, or cannot fall, out of the running.
    no_rise, no_fall = np.empty(samples, np.float32), np.empty(samples, np.float32)
    for sample in range(samples):
        no_rise[sample], no_fall[sample] = _barriers(weights[sample], bounds[sample])
    rising, falling = _aligned(len(centres) * LANES), _aligned(len(centres) * LANES)
    step = 0.0
    for taken in range(steps + 1):
        top, bottom = -(2**63 - 1), 2**63 - 1
        for sample in range(samples):
            residual = residuals[sample] - step * (np.float64(rising[sample]) - falling[sample])
            residuals[sample] = residual
            top = max(top, _key(residual + no_rise[sample], sample))
            bottom = min(bottom, _key(residual + no_fall[sample], sample))
        up = top % 2**INDEX_BITS
        highest, lowest = residuals[up], residuals[bottom % 2**INDEX_BITS]
        if highest - lowest < tolerance or taken == steps:
            break
        for block in range(len(centres)):
            _store(rising, block, _gaussians(centres, block, numbers, categories, up))
        best = -(2**63 - 1)
        for sample in range(samples):
            gap = max(np.float32(highest - residuals[sample]) - no_fall[sample], np.float32(-1))
            best = max(
                best, _key(gap / np.sqrt(max(np.float32(1) - rising[sample], np.float32(1e-4))), sample)
            )
        down = best % 2**INDEX_BITS
        for block in range(len(centres)):
            _store(falling, block, _gaussians(centres, block, numbers, categories, down))
        step = (highest - residuals[down]) / max(2 - 2 * np.float64(rising[down]), 1e-12)
        ceiling, floor = max(bounds[up], 0), min(bounds[down], 0)
        room_above, room_below = ceiling - weights[up], weights[down] - floor
        step = min(step, min(room_above, room_below))
        weights[up] = ceiling if step == room_above else weights[up] + step
        weights[down] = floor if step == room_below else weights[down] - step
        for sample in (up, down):
            no_rise[sample], no_fall[sample] = _barriers(weights[sample], bounds[sample])
