"""Which library routine an SVD reaches, and what happens when that routine fails."""

import numpy as np
import pytest

from capi import Context, lib
from checks import DEVICE, fails, sample
from factors import arrays
from gpu import openblas_double, run_alone, simulating, simulator_count
from matrices import matrix, svd_ratio

POLAR = {"algorithm": lib.RUSH_SVD_POLAR}


@pytest.mark.cpu
@pytest.mark.own_blas
def test_lapack_failures_are_retried_on_an_intact_copy(tmp_path):
    double = openblas_double("failing_svd.c", tmp_path)
    code = """
        import ctypes
        from matrices import svd_ratio

        double = ctypes.CDLL(os.environ["RUSHLIGHT_BLAS"])
        names = ["gesdd_calls", "gesvd_calls", "gesvd_works"]
        gesdd, gesvd, works = (ctypes.c_int.in_dll(double, name) for name in names)
        ctx, a = Context(), np.random.default_rng(0).random((2, 7, 5))
        # When gesvd fails too, our own QR iteration is the last resort.
        for works.value in (1, 0):
            *factors, info = ctx.svd(a, {"algorithm": lib.RUSH_SVD_DIVIDE_AND_CONQUER})
            assert not info.numpy().any() and svd_ratio(a, *(t.numpy() for t in factors)) < 50
            print(gesdd.value, gesvd.value)

        # Unasked, LAPACK is for large matrices only.
        works.value = 1
        for side in (1499, 1500):
            a = np.diag(np.arange(side, 0.0, -1))
            s = ctx.svd(a, None, want=(0, 1, 0, 0))[1].numpy()
            assert (s == np.diag(a)).all()
            print(gesdd.value, gesvd.value)
    """
    assert run_alone(code, RUSHLIGHT_BLAS=double).splitlines() == ["2 2", "4 4", "4 4", "5 5"]


def cusolver_calls(work):
    """How often `work` calls Xgesvdp and Xgesvd."""
    names = ["cusolverDnXgesvdp", "cusolverDnXgesvd"]
    before = [simulator_count(name) for name in names]
    work()
    return [simulator_count(name) - count for name, count in zip(names, before, strict=True)]


@pytest.mark.simulator
@pytest.mark.parametrize(
    "family, faults, calls",
    [
        ("random", {}, [1, 0]),
        ("random", {"perturbation": 1e-18}, [1, 0]),
        ("random", {"perturbation": 1e-12}, [1, 1]),
        ("random", {"no_convergence": "Xgesvdp"}, [1, 1]),
        ("random", {"fail_call": "cusolverDnXgesvdp:7"}, [1, 1]),
        ("random", {"fail_call": "cusolverDnXgesvdp_bufferSize:9"}, [0, 1]),
        ("zero", {}, [1, 1]),
    ],
    ids=str,
)
def test_polar_falls_back_on_an_intact_copy(ctx, rng, family, faults, calls):
    a = matrix(rng, family, 5, 7, np.complex128)

    def work():
        assert svd_ratio(a, *arrays(ctx.svd(a, POLAR)[:3])) < 50

    with simulating(**faults):
        assert cusolver_calls(work) == calls


@pytest.mark.simulator
def test_both_cusolver_routines_fail(ctx, rng):
    a = sample(rng, (2, 5, 4), np.float64)
    with simulating(no_convergence="Xgesvdp,Xgesvd"):
        with fails("NO_CONVERGENCE", "batch index [0]"):
            ctx.svd(a, POLAR, want=(1, 1, 1, 0))
        *factors, info = arrays(ctx.svd(a, POLAR))
    assert (info == lib.RUSH_ERR_NO_CONVERGENCE).all()
    assert all(np.isnan(factor).all() for factor in factors)
    with simulating(fail_call="cusolverDnXgesvd:6"), fails("DEVICE_FAILURE", "cusolverDnXgesvd"):
        ctx.svd(a, {"algorithm": lib.RUSH_SVD_QR_ITERATION})


@pytest.mark.simulator
def test_the_routine_suits_the_shape(ctx, rng):
    large = sample(rng, (180, 180), np.float64)
    assert cusolver_calls(lambda: ctx.svd(large, None)) == [1, 0]
    assert cusolver_calls(lambda: ctx.svd(large, None, want=(0, 1, 0, 0))) == [0, 1]
    assert cusolver_calls(lambda: ctx.svd(sample(rng, (12000, 3), np.float64), None)) == [0, 0]


@pytest.mark.simulator
@pytest.mark.parametrize("family, householder_calls", [("random", 0), ("geometric", 1)])
def test_householder_only_if_ill_conditioned(ctx, rng, family, householder_calls):
    before = simulator_count("cusolverDnDgeqrf")
    ctx.svd(matrix(rng, family, 12000, 3, np.float64), None)
    assert simulator_count("cusolverDnDgeqrf") - before == householder_calls


@pytest.mark.simulator
@pytest.mark.parametrize("shape", [(50, 3, 3), (5, 60, 3)], ids=str)
def test_small_matrices_with_info_need_no_wait(ctx, rng, shape):
    a = ctx.tensor(sample(rng, shape, np.float64))
    ctx.svd(a, None)
    before = simulator_count("host_waits")
    ctx.svd(a, None)
    assert simulator_count("host_waits") == before


@pytest.mark.simulator
@pytest.mark.parametrize("shape", [(50, 3, 3), (70, 70), (400, 40)], ids=str)
def test_a_warm_loop_does_not_call_the_allocator(ctx, rng, shape):
    a = ctx.tensor(sample(rng, shape, np.float64))
    calls = []
    for _ in range(3):
        ctx.svd(a, None)
        calls.append(simulator_count("allocation_calls"))
    assert calls[1] == calls[2] > 0


@pytest.mark.cuda
def test_sizes_past_cusolver_are_refused(ctx):
    with fails("UNSUPPORTED", "[16385, 16385]", "cuSOLVER"):
        ctx.svd(ctx.broadcast_to(np.ones(1), (16385, 16385)), None, want=(0, 1, 0, 0))


@pytest.mark.cuda
def test_tf32_never_reaches_the_factors(rng):
    a = sample(rng, (4000, 16), np.float32)
    plain, allowed = (arrays(Context(DEVICE, allow_tf32=flag).svd(a, None)) for flag in (0, 1))
    for expected, found in zip(plain, allowed, strict=True):
        np.testing.assert_array_equal(found, expected)
