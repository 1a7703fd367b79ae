"""Tensors of more than 2^31 elements. These take up to 7 GB of memory, and 2 GB of disk."""

import numpy as np
import pytest
from dicts import load
from formulas import Formula
from numpy.testing import assert_array_equal

from capi import ffi, lib, text

ROWS, COLUMNS = 2**15 + 1, 2**16 + 3
COUNT = ROWS * COLUMNS
# Where a tensor of ones holds something else.
MARKS = {0: 2, 2**31 - 1: 3, 2**31: 4, 2**31 + 77: 9, COUNT - 2: 0, COUNT - 1: 5}
PLACES, VALUES = np.array(list(MARKS)), np.array(list(MARKS.values()), np.uint8)
TOTAL = COUNT + sum(MARKS.values()) - len(MARKS)


def marked(ctx):
    x = ctx.ones(np.uint8, [COUNT])
    for place, value in MARKS.items():
        ctx.fill(ctx.select(x, 0, place), value)
    return x


def check(t, usual, marks, places=PLACES):
    """Reads the memory of a dense CPU tensor with NumPy."""
    assert np.prod(t.shape) == COUNT and lib.rush_tensor_is_contiguous(t.handle)
    memory = ffi.buffer(lib.rush_tensor_data(t.handle), COUNT * t.dtype.itemsize)
    found, usual = np.frombuffer(memory, t.dtype), np.array(usual, t.dtype)
    assert_array_equal(found[places], marks)
    bits = found.view(f"u{t.dtype.itemsize}")
    parts = (bits[at : at + 2**18] for at in range(0, COUNT, 2**18))
    others = sum(np.count_nonzero(part != usual.view(bits.dtype)) for part in parts)
    assert others == np.count_nonzero(np.asarray(marks) != usual)


@pytest.mark.cpu
class TestOnTheCpu:
    def test_creation_and_copies(self, ctx):
        x = marked(ctx)
        check(x, 1, VALUES)
        assert lib.rush_tensor_count(x.handle) == COUNT
        check(ctx.contiguous(ctx.flip(x, [0])), 1, VALUES, COUNT - 1 - PLACES)
        crosswise = ctx.transpose(ctx.view(x, [ROWS, -1]), 0, 1)
        check(ctx.contiguous(crosswise), 1, VALUES, PLACES % COLUMNS * ROWS + PLACES // COLUMNS)
        parts = [ctx.slice(x, 0, 0, 2**31 + 5, 1), ctx.slice(x, 0, 2**31 + 5, COUNT, 1)]
        check(ctx.concatenate(parts, 0), 1, VALUES)
        ctx.to_host(x, lib.rush_tensor_data((zeros := ctx.zeros(np.uint8, [COUNT])).handle), COUNT)
        check(zeros, 1, VALUES)
        ctx.format(x, None, buffer := ffi.new("char[200]"), len(buffer), ffi.NULL)
        assert text(buffer) == f"[2, 1, 1, ..., 1, 0, 5]\nu8 [{COUNT}] on cpu"

    def test_elementwise_casts_and_formulas(self, ctx):
        x = marked(ctx)
        check(ctx.multiply(x, x), 1, VALUES**2)
        row = np.ones(COLUMNS, np.uint8)
        check(ctx.add(ctx.view(x, [ROWS, -1]), row), 2, VALUES + 1)
        ctx.memory_trim()
        halves = ctx.cast(x, np.float16)
        Formula(ctx, "x = 2 * x + 0.5", "x", None, "x")(ctx, halves, into=[halves])
        check(halves, 2.5, 2 * VALUES + 0.5)
        assert ctx.argmax(halves, 0, None, 0).numpy() == 2**31 + 77
        assert ctx.mean(halves, 0, None, 0).numpy() == 2.5

    def test_reductions_products_and_scatters(self, ctx):
        x = marked(ctx)
        assert ctx.sum(x, 0, None, 0).numpy() == TOTAL
        assert ctx.argmax(x, 0, None, 0).numpy() == 2**31 + 77
        assert ctx.argmin(x, 0, None, 0).numpy() == COUNT - 2
        matrix = ctx.view(x, [ROWS, -1])
        sums = np.full(ROWS, COLUMNS)
        np.add.at(sums, PLACES // COLUMNS, VALUES.astype(int) - 1)
        assert_array_equal(ctx.sum(matrix, [1], 0).numpy(), sums)
        assert_array_equal(ctx.matmul(matrix, np.ones(COLUMNS, np.uint8)).numpy(), sums % 256)
        assert ctx.max(matrix, [0], 0).numpy()[(2**31 + 77) % COLUMNS] == 9
        ctx.scatter_add(x, PLACES, VALUES, 0)
        assert_array_equal(ctx.index_select(x, PLACES, 0).numpy(), 2 * VALUES)

    @pytest.mark.parametrize("suffix", ["safetensors", "npy", "pt"])
    def test_files(self, ctx, tmp_path, suffix):
        path = tmp_path / f"huge.{suffix}"
        try:
            ctx.save_tensor(marked(ctx), str(path), None)
            check(load(ctx, path)["" if suffix == "npy" else "tensor"], 1, VALUES)
            if suffix == "npy":
                assert_array_equal(np.load(path, "r")[PLACES], VALUES)
        finally:
            path.unlink(missing_ok=True)


def test_positions(ctx):
    """Touches only a few elements, so that the simulator can run it too."""
    x = marked(ctx)
    assert_array_equal(ctx.index_select(x, PLACES, 0).numpy(), VALUES)
    assert_array_equal(ctx.gather(x, PLACES - COUNT, 0).numpy(), VALUES)
    assert_array_equal(ctx.gather(x, np.int32([-(2**31), -1]), 0).numpy(), [1, 5])
    ends = ctx.slice(x, 0, 0, COUNT, 2**31)
    assert_array_equal(ctx.add(ends, ctx.flip(ends, [0])).numpy(), [6, 6])
    assert ctx.sum(ends, 0, None, 0).numpy() == 6
    last_column = ctx.select(ctx.view(x, [ROWS, -1]), 1, -1)
    assert ctx.argmax(last_column, 0, None, 0).numpy() == ROWS - 1
    assert_array_equal(ctx.slice(x, 0, -3, COUNT, 1).numpy(), [1, 0, 5])
