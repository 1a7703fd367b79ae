"""The generic tests, run on each row of tests/support/operations.py."""

import itertools
import zlib

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from operations import OPERATIONS, is_exact

from capi import Context, ffi, lib
from checks import (
    ALL,
    COMPLEX,
    DEVICE,
    FLOAT,
    LAYOUTS,
    SIMULATED,
    TYPES,
    check_allocation_failures,
    fails,
    laid_out,
    main_types,
)

pytestmark = pytest.mark.loops_over_types


def types_of(row):
    return main_types(row.types) if TYPES == "main" else row.types


def types_to_run(row):
    """For all but the first test. On the simulator each costs compilations, so one of each kind."""
    if not SIMULATED:
        return types_of(row)
    kinds = {}
    for dtype in types_of(row):
        kind = "real" if dtype in FLOAT else np.dtype(dtype).kind.replace("u", "i")
        kinds.setdefault(kind, []).append(dtype)
    return [kind[zlib.crc32(row.name.encode()) % len(kind)] for kind in kinds.values()]


def each_row(wanted=lambda row: True):
    rows = [row for row in OPERATIONS if wanted(row)]
    return pytest.mark.parametrize("row", rows, ids=[row.id for row in rows])


def shapes_of(row, shape):
    return shape if isinstance(shape, list) else [shape] * len(row.inputs)


def make_inputs(row, rng, dtype, shape=None):
    shapes = shapes_of(row, row.shapes[-1] if shape is None else shape)
    return [make(rng, own, dtype) for make, own in zip(row.inputs, shapes, strict=True)]


def arguments_of(row, dtype):
    return row.arguments(dtype) if callable(row.arguments) else row.arguments


def run(ctx, row, dtype, inputs):
    """The results, as a tuple of tensors."""
    call = row.call or (lambda _, *arguments: getattr(ctx, row.name)(*arguments))
    results = call(ctx, *inputs, *arguments_of(row, dtype))
    return (inputs[0],) if row.in_place else results if isinstance(results, tuple) else (results,)


def widened(array):
    if is_exact(array.dtype):
        return array
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def expected_results(row, dtype, arrays):
    with np.errstate(all="ignore"):
        results = row.reference(*map(widened, arrays), *arguments_of(row, dtype))
    return [np.asarray(result) for result in (results if isinstance(results, tuple) else [results])]


def rounded(array, dtype):
    """A reference's result in the precision of `dtype`."""
    if is_exact(array.dtype) or is_exact(dtype):
        return array
    real = ml_dtypes.finfo(dtype).dtype
    return array.astype(np.result_type(real, np.complex64) if array.dtype.kind == "c" else real)


def compare(row, dtype, found, exact, context):
    __tracebackhide__ = True
    with np.errstate(all="ignore"):
        expected = rounded(exact, dtype)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape), context
        if is_exact(found.dtype):
            return assert_array_equal(found, expected, context)
        limits, found, expected = ml_dtypes.finfo(found.dtype), widened(found), widened(expected)
        error = row.complex_error if dtype in COMPLEX and row.complex_error else row.error
        good = True
        for part in (np.real, np.imag):
            a, b = part(found), part(expected)
            good &= (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b)
        if error:
            size = np.maximum(np.abs(exact), max(row.floor, float(limits.smallest_normal)))
            # Half types are computed in f32, so only their last rounding counts.
            allowed = float(limits.eps) * (min(error, 1) if limits.bits == 16 else error) * size
            good |= np.isfinite(expected) & (np.abs(found - exact) <= allowed)
    wrong = np.argwhere(~good)[:5].tolist()
    assert good.all(), f"{context}: at {wrong}, {found[~good][:5]} is not {expected[~good][:5]}"


def check(ctx, row, dtype, arrays, tensors, context):
    __tracebackhide__ = True
    results, expected = run(ctx, row, dtype, tensors), expected_results(row, dtype, arrays)
    for result, exact in zip(results, expected, strict=True):
        compare(row, dtype, result.numpy(), exact, f"{np.dtype(dtype)}, {context}")
    for array, tensor in list(zip(arrays, tensors, strict=True))[row.in_place :]:
        assert tensor.numpy().tobytes() == array.tobytes(), "an input changed"


@each_row()
def test_every_type_and_shape(ctx, rng, row):
    for dtype, shape in itertools.product(types_of(row), row.shapes):
        arrays = make_inputs(row, rng, dtype, shape)
        check(ctx, row, dtype, arrays, [ctx.tensor(array) for array in arrays], shape)


@each_row(lambda row: row.inputs)
def test_every_kind_of_view(ctx, rng, row):
    shapes = itertools.cycle(row.shapes[-3:])
    for dtype, first in itertools.product(types_to_run(row), range(len(LAYOUTS))):
        arrays = make_inputs(row, rng, dtype, next(shapes))
        layouts = [LAYOUTS[(first + 2 * i) % len(LAYOUTS)] for i in range(len(arrays))]
        tensors = [laid_out(ctx, *pair) for pair in zip(arrays, layouts, strict=True)]
        check(ctx, row, dtype, arrays, tensors, layouts)


@each_row(lambda row: row.inputs)
def test_broadcast_views(ctx, rng, row):
    for dtype, axis in itertools.product(types_to_run(row), [0, -1]):
        arrays = make_inputs(row, rng, dtype)
        tensors = [ctx.tensor(array) for array in arrays]
        for i, array in list(enumerate(arrays))[row.in_place :]:
            if array.ndim and array.size:
                first = array.take([0], axis)
                arrays[i] = np.broadcast_to(first, array.shape)
                tensors[i] = ctx.broadcast_to(first, array.shape)
        check(ctx, row, dtype, arrays, tensors, f"repeated along axis {axis}")


@each_row(lambda row: row.broadcasts)
def test_inputs_broadcast_together(ctx, rng, row):
    pairs = [((4, 1, 3), (5, 1)), ((), (70,)), ((2, 80), (2, 1)), ((1, 3), (0, 1))]
    for dtype, pair in itertools.product(types_to_run(row), pairs):
        shapes = [pair[i % 2] for i in range(len(row.inputs))]
        arrays = make_inputs(row, rng, dtype, shapes)
        check(ctx, row, dtype, arrays, [ctx.tensor(array) for array in arrays], shapes)
    shapes = [(2, 3 + i) for i in range(len(row.inputs))]
    with fails("SHAPE", "rush_" + row.name, "[2, 3]", "[2, 4]"):
        run(ctx, row, dtype, make_inputs(row, rng, dtype, shapes))


def special_values(dtype):
    if is_exact(dtype):
        limits = (0, 1) if dtype == np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.array([*limits, 0, 1, 2, 7, -1, -7]).astype(dtype)
    if dtype in COMPLEX:
        # The infinite parts of complex numbers have tests of their own, in test_accuracy.py.
        parts = [-3.5, -0.5, 0.0, 1.5, 2.0]
        return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.smallest_normal, 0.5, 1, 1.5, 2, 2.5, 7]
    sizes = np.array([*sizes, 1 / limits.eps - 0.5, limits.max, np.inf, np.nan], np.float64)
    return np.concatenate([sizes, -sizes]).astype(dtype)


@each_row(lambda row: row.special)
def test_special_values(ctx, row):
    for dtype in types_to_run(row):
        values = [special_values(dtype)] * len(row.inputs)
        if is_exact(dtype) and row.name in ("floor_divide", "remainder", "pow"):
            # The others are faults.
            values[1] = values[1][values[1] >= 0 if row.name == "pow" else values[1] != 0]
        arrays = np.meshgrid(*values)
        check(ctx, row, dtype, arrays, [ctx.tensor(array) for array in arrays], "special values")


@each_row(lambda row: row.refuses and set(row.types) != set(ALL))
def test_other_types_are_refused(ctx, rng, row):
    for dtype in set(ALL) - set(row.types):
        inputs = [ctx.tensor(array) for array in make_inputs(row, rng, dtype)]
        with fails("DTYPE", "rush_" + row.name):
            run(ctx, row, dtype, inputs)


@each_row(lambda row: row.inputs)
def test_bad_tensors_are_refused(ctx, rng, row):
    dtype = row.types[-1]
    arrays = make_inputs(row, rng, dtype)
    bad = [(None, "ARGUMENT", "NULL")]
    if DEVICE != "cpu":
        bad.append((Context().tensor(arrays[0]), "WRONG_DEVICE", "cpu"))
    for i, (tensor, status, word) in itertools.product(range(len(arrays)), bad):
        with fails(status, "rush_" + row.name, word):
            run(ctx, row, dtype, [*arrays[:i], tensor, *arrays[i + 1 :]])
    if row.in_place:
        first = ctx.broadcast_to(arrays[0][:1], arrays[0].shape)
        with fails("READ_ONLY"):
            run(ctx, row, dtype, [first, *arrays[1:]])


@each_row()
def test_null_context(row):
    function = getattr(lib, "rush_" + row.name)
    nothing = [ffi.NULL if kind.kind == "pointer" else 0 for kind in ffi.typeof(function).args]
    assert function(*nothing) == lib.RUSH_ERR_ARGUMENT


@each_row()
def test_running_out_of_memory(rng, row):
    dtype = types_to_run(row)[-1]
    arrays = make_inputs(row, rng, dtype)
    results = check_allocation_failures(lambda ctx, *inputs: run(ctx, row, dtype, inputs), *arrays)
    for result, exact in zip(results, expected_results(row, dtype, arrays), strict=True):
        compare(row, dtype, result, exact, "after failures")
