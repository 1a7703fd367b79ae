"""Every public function on small tensors whose elements lie more than 2^32 elements apart.

An offset that is computed in 32 bits, or a stride that is given to OpenBLAS, then goes astray. Only
the pages that are touched take memory.
"""

import mmap

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calls import FUNCTIONS, Call, each_sample, numbers
from capi import Context, Tensor, ffi, lib

pytestmark = pytest.mark.cpu

FAR = 2**32 + 2**31 + 8
MAP_NORESERVE = 0x4000


def spread_along(axis, mappings):
    """Uploads with the far stride on an axis. `mappings` keeps the memory."""

    def upload(ctx, array):
        if array.ndim == 0:
            return ctx.tensor(array)
        near = np.delete(array.shape, axis)
        strides = [int(np.prod(near[i + 1 :])) for i in range(len(near))]
        strides.insert(axis % array.ndim, FAR)
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_NORESERVE
        mappings.append(memory := mmap.mmap(-1, array.shape[axis] * FAR * array.itemsize, flags))
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        np.ndarray(array.shape, array.dtype, memory, 0, np.array(strides) * array.itemsize)[...] = (
            array
        )
        return ctx.wrap(array.dtype, array.shape, ffi.from_buffer(memory), {"strides": strides})

    return upload


def tensors_after(name, number, upload):
    call = Call(name, number, upload)
    assert call.prepare()() == lib.RUSH_OK, call.message()
    values = [*call.take_outputs(), *call.values.values()]
    values += [item for value in values if isinstance(value, list) for item in value]
    arrays = [value.numpy() for value in values if isinstance(value, Tensor) and value.handle]
    del values
    call.close()
    return arrays


@pytest.mark.parametrize("axis", [0, -1])
def test_every_function(axis):
    for name, number in each_sample():
        if any("rush_tensor" in p.type for p in FUNCTIONS[name].parameters):
            expected = tensors_after(name, number, Context.tensor)
            found = tensors_after(name, number, spread_along(axis, []))
            for ours, dense in zip(found, expected, strict=True):
                assert_allclose(ours, dense, 1e-4, 1e-5, err_msg=name)


@pytest.mark.parametrize("axis", [0, -1])
def test_sizes_that_reach_the_blocked_kernels(ctx, axis):
    n, upload = 140, spread_along(axis, [])
    a = (numbers(n, n) + numbers(n, n).T + n * np.eye(n)).astype(np.float64)
    far, product = upload(ctx, a), upload(ctx, a)
    ctx.gemm(product, far, far, 1, 1, 0, 0)
    assert_allclose(product.numpy(), a @ a + a)
    assert_allclose(ctx.matmul(far, a[0]).numpy(), a @ a[0])
    assert_allclose(ctx.solve(far, product, None)[0].numpy(), a + np.eye(n))
    lower = ctx.triangular_solve(far, far, 0, 0, None)[0].numpy()
    assert_allclose(np.tril(a) @ lower, a)
    assert_allclose(ctx.cholesky(far, 0)[0].numpy(), np.linalg.cholesky(a))
    assert_allclose(ctx.svd(far, None)[1].numpy(), np.linalg.svd(a)[1])
