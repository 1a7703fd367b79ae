"""What the table of operations cannot say: casts, scalars, mixed types, faults and large inputs."""

import itertools
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from formulas import Formula
from numpy.testing import assert_array_equal

from capi import bfloat16, ffi, lib
from checks import (
    ALL,
    COMPLEX,
    DEVICE,
    HALF,
    INTEGER,
    LAYOUTS,
    SIMULATED,
    fails,
    laid_out,
    sample,
)


def telling_values(dtype):
    """The ends of every integer type's range, and ties that rounding twice would get wrong."""
    ends = [2**bits + step for bits in (7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, 0, 1)]
    ties = [2**top + 2 ** (top - bits) + step for top in (14, 30, 62) for bits in (8, 11, 24, 53)
            if bits < top for step in (-1, 0, 1)]  # fmt: skip
    whole = [sign * value for value in [0, 1, 65519, 65520, *ends, *ties] for sign in (1, -1)]
    if dtype == np.bool_:
        return np.array([False, True] * 9)
    if np.dtype(dtype).kind in "iu":
        return np.array(
            [n for n in whole if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max], dtype
        )
    small = [2.0**-power * (1 + step) for power in (25, 134, 150) for step in (0, 2**-40, 2)]
    others = np.array([0.0, 0.5, 0.99, 2.5, 1e300, np.inf, np.nan, *small])
    with np.errstate(over="ignore"):
        values = np.concatenate([np.array(whole, float), others, -others]).astype(dtype)
    if dtype in COMPLEX:
        values.imag = values.real[::-1]
    return values


def correctly_rounded(value, dtype):
    """A Python int or float in a floating-point type, by exact arithmetic."""
    limits = ml_dtypes.finfo(dtype)
    if value == 0 or not np.isfinite(float(value)):
        return float(value)
    size = abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, limits.minexp) - limits.nmant)
    size = round(size / unit) * unit
    return np.copysign(np.inf if size > float(limits.max) else float(size), float(value))


def cast_by_the_rules(values, dtype):
    if dtype == np.bool_:
        return values != 0
    exact = values.dtype.kind in "biu"
    if np.dtype(dtype).kind in "iu":
        if exact:
            return values.astype(dtype)
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        limited = [0 if x != x else int(min(max(x, low), high)) for x in map(float, values)]
        return np.array(limited, dtype)
    result = np.zeros(len(values), dtype)
    for part in (np.real, np.imag) if dtype in COMPLEX else (np.real,):
        numbers = map(int if exact else float, part(values))
        part(result)[:] = [correctly_rounded(number, dtype) for number in numbers]
    return result


@pytest.mark.parametrize("dtype", ALL)
def test_cast_between_all_types(ctx, dtype):
    values = telling_values(dtype)
    # Each pair costs the simulator a compilation; the widest sources show every target's rounding.
    every = not SIMULATED or dtype in (np.int64, np.float64)
    for target in ALL if every else [np.bool_, np.int32, bfloat16, np.complex64]:
        if dtype in COMPLEX and target not in [np.bool_, *COMPLEX]:
            with fails("DTYPE", "imaginary part", "rush_real"):
                ctx.cast(values, target)
            continue
        expected = np.tile(cast_by_the_rules(values, target), 4)
        for layout in ("dense", "stepped"):
            found = ctx.cast(laid_out(ctx, np.tile(values, 4), layout), target).numpy()
            assert found.dtype == target
            if target in HALF:
                found = found.astype(float)
            assert_array_equal(found, expected.astype(found.dtype), str(target))
            if found.dtype.kind == "f":
                assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))


@pytest.mark.parametrize("half", HALF)
def test_every_half_value_and_every_tie(ctx, half):
    every = np.arange(65536, dtype=np.uint16).view(half)
    with np.errstate(all="ignore"):
        wide = every.astype(np.float32)
        assert_array_equal(ctx.cast(every, np.float32).numpy(), wide)
        ties = wide[:-1] / 2 + wide[1:] / 2
        near = np.concatenate([wide, ties, np.nextafter(ties, 0), np.nextafter(ties, ties * 2)])
        assert_array_equal(ctx.cast(near, half).numpy().astype("f"), near.astype(half).astype("f"))


def test_cast_needs_a_type(ctx):
    with fails("DTYPE", "dtype is 99"):
        ctx.cast(np.ones(2), 99)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.complex128])
def test_every_length_stays_inside_its_view(ctx, rng, dtype):
    x = sample(rng, (70,), dtype)
    whole, expected = ctx.tensor(np.zeros_like(x)), np.zeros_like(x)
    for length in range(68):
        part = x[:length]
        ctx.axpy(ctx.slice(whole, 0, 1, 1 + length, 1), part, 1)
        expected[1 : 1 + length] += part
        assert_array_equal(whole.numpy(), expected)
        assert_array_equal(ctx.add(part, part).numpy(), part + part)
        chosen = ctx.where(ctx.equal(part, part[::-1]), part, -part)
        assert_array_equal(chosen.numpy(), np.where(part == part[::-1], part, -part))


@pytest.mark.parametrize("shape", [(32767,), (32768,), (255, 256), (256, 257), (30001, 3)])
def test_inputs_large_enough_for_threads_and_tiles(ctx, rng, shape):
    a, b = sample(rng, (2, *shape), np.float32)
    for layout in LAYOUTS:
        assert_array_equal(ctx.subtract(a, laid_out(ctx, b, layout)).numpy(), a - b)
    assert_array_equal(ctx.subtract(a, b[:1]).numpy(), a - b[:1])
    assert_array_equal(ctx.cast(a, np.float16).numpy(), a.astype(np.float16))


@pytest.mark.cpu
def test_an_output_large_enough_to_bypass_the_cache(ctx):
    x = np.arange((32 << 20) // 8 + 5, dtype=np.int64)
    t = ctx.tensor(x)
    assert np.array_equal(ctx.negative(t).numpy(), -x)
    misaligned = ctx.slice(ctx.zeros(np.float64, [len(x) + 1]), 0, 1, len(x) + 1, 1)
    Formula(ctx, "out = x + 1")(ctx, x.astype(float), into=[misaligned])
    assert np.array_equal(misaligned.numpy(), x + 1)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_real_mixes_with_complex_of_its_precision(ctx, rng, dtype):
    z = sample(rng, (3, 50), dtype)
    x = sample(rng, (50,), z.real.dtype)
    assert_array_equal(ctx.multiply(x, z).numpy(), x * z, strict=True)
    assert_array_equal(ctx.subtract(z, x).numpy(), z - x, strict=True)
    assert_array_equal(ctx.where(x > 0, x, z).numpy(), np.where(x > 0, x, z), strict=True)
    y = ctx.tensor(z)
    ctx.axpy(y, x, 2j)
    assert_array_equal(y.numpy(), z + 2j * x)
    with fails("DTYPE", "y is f", "x is c"):
        ctx.axpy(ctx.tensor(x), z[0], 1)


def test_nothing_else_mixes(ctx):
    types = [np.int32, np.int64, np.float16, bfloat16, np.float32, np.complex128]
    for a, b in itertools.permutations(types, 2):
        with fails("DTYPE", "rush_add: a is", "cast"):
            ctx.add(np.ones(2, a), np.ones(2, b))


def test_axpy_reads_first(ctx, rng):
    y = ctx.tensor(sample(rng, (40, 40), np.float64))
    for x in [y, ctx.transpose(y, 0, 1), ctx.slice(y, 0, 0, 1, 1)]:
        expected = y.numpy() + 0.5 * x.numpy()
        ctx.axpy(y, x, 0.5)
        assert_array_equal(y.numpy(), expected)
    with fails("SHAPE", "x has shape [2, 40, 40]"):
        ctx.axpy(y, np.ones((2, 40, 40)), 1)


@pytest.mark.parametrize("name", [name for name in dir(lib) if name.startswith("RUSH_BINARY_")])
def test_a_scalar_acts_as_a_tensor_would(ctx, name):
    t, code = np.array([0.25, 1.5, 3, 7], np.float32), getattr(lib, name)
    function, scalar = getattr(ctx, name.removeprefix("RUSH_BINARY_").lower()), np.array(3, "f")
    assert_array_equal(ctx.apply_scalar_right(t, code, 3).numpy(), function(t, scalar).numpy())
    assert_array_equal(ctx.apply_scalar_left(t, code, 3).numpy(), function(scalar, t).numpy())


def test_scalars_are_exact(ctx):
    big = 2**62 + 1
    assert ctx.add_scalar(np.array(2), big).numpy() == big + 2
    assert ctx.multiply_scalar(np.array(2 + 0j), 0.1 + 0.3j).numpy() == 0.2 + 0.6j
    assert ctx.apply_scalar_right(np.array(0.1, np.float16), lib.RUSH_BINARY_EQUAL, 0.1).numpy()
    x = np.array([0.1, 2, 1e200])
    assert_array_equal(
        ctx.apply_scalar_right(x, lib.RUSH_BINARY_POW, 2).numpy(), [0.1**2, 4, np.inf]
    )
    assert_array_equal(ctx.apply_scalar_right(x, lib.RUSH_BINARY_POW, 0.5).numpy(), np.sqrt(x))


@pytest.mark.parametrize("value, scale", [(0.001, 65536), (60000, 1e-8), (3, 0.1)])
def test_a_half_type_is_scaled_in_f32(ctx, value, scale):
    x = np.full(3, value, np.float16)
    expected = (x.astype(np.float32) * np.float32(scale)).astype(np.float16)
    assert_array_equal(ctx.multiply_scalar(x, scale).numpy(), expected)
    quotient = ctx.apply_scalar_right(x, lib.RUSH_BINARY_DIVIDE, 1 / scale)
    assert_array_equal(quotient.numpy(), expected)


def test_clamp_with_odd_bounds(ctx):
    x = np.array([-1.0, 5])
    assert_array_equal(ctx.clamp(x, None, None).numpy(), x)
    assert_array_equal(ctx.clamp(x, 3, 2).numpy(), [2, 2])
    assert np.isnan([ctx.clamp(x, np.nan, 2).numpy(), ctx.clamp(x, 0, np.nan).numpy()]).all()


def test_bad_scalars(ctx):
    for t, scalar in [(np.ones(2, np.uint8), 256), (np.ones(2, int), 0.5), (np.ones(2), 1j)]:
        with fails("DTYPE", "scalar", "does not fit"):
            ctx.apply_scalar_right(t, lib.RUSH_BINARY_POW, scalar)
    with fails("ARGUMENT", "scalar is NULL"):
        ctx.apply_scalar_right(t, lib.RUSH_BINARY_POW, None)
    for operation in (0, lib.RUSH_BINARY_GREATER_EQUAL + 1):
        with fails("ARGUMENT", f"operation is {operation}"):
            ctx.apply_scalar_left(t, operation, 1)
    with fails("ARGUMENT", "rush_exp: out is NULL"):
        ctx.exp(t, ffi.NULL)


@pytest.mark.parametrize("length", [5, 40000])
@pytest.mark.parametrize(
    "name, dtype, bad, status",
    [
        *[("floor_divide", dtype, 0, "DIVIDE_BY_ZERO") for dtype in INTEGER],
        ("remainder", np.int32, 0, "DIVIDE_BY_ZERO"),
        ("pow", np.int64, -1, "ARGUMENT"),
    ],
)
def test_faults_in_the_data(ctx, name, dtype, bad, status, length):
    a, b = np.full((2, length), 3, dtype)
    a[:], b[-2] = 7, bad
    if DEVICE == "cpu":
        with fails(status, "rush_" + name):
            getattr(ctx, name)(a, b)
        return
    result = getattr(ctx, name)(a, b)
    with fails(status, "rush_" + name):
        ctx.synchronize()
    good = {"floor_divide": 2, "remainder": 1, "pow": 343}[name]
    assert_array_equal(result.numpy(), np.where(b == 3, good, 0))
