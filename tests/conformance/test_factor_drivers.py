"""Which library routines the factorizations and solves reach, and what happens when they fail."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from capi import lib
from checks import fails, sample
from factors import (
    arrays,
    check_cholesky,
    check_eigh,
    check_lu,
    check_qr,
    check_solution,
    definite,
    hermitian,
)
from gpu import openblas_double, run_alone, simulating, simulator_count


@pytest.mark.cpu
@pytest.mark.own_blas
def test_lapack_eigh_is_retried_on_an_intact_copy(tmp_path):
    code = """
        import ctypes

        calls = ctypes.c_int.in_dll(ctypes.CDLL(os.environ["RUSHLIGHT_BLAS"]), "syevd_calls")
        for n in (256, 1536):
            a, x = np.random.default_rng(0).random((n, n)), np.ones(n)
            a += a.T
            found = Context(threads=1).eigh(a, False, want=(True, True, False))
            values, vectors = (t.numpy() for t in found[:2])
            # Whole products would take long.
            np.testing.assert_allclose(vectors @ (values * (x @ vectors)), a @ x, rtol=1e-12)
            print(calls.value)
    """
    double = openblas_double("failing_eigh.c", tmp_path)
    assert run_alone(code, RUSHLIGHT_BLAS=double).split() == ["0", "1"]


@pytest.mark.simulator
def test_cusolver_eigh_is_retried_by_jacobi(ctx, rng):
    a = hermitian(sample(rng, (2, 33, 33), np.float32))
    before = simulator_count("cusolverDnSsyevd")
    with simulating(no_convergence="syevd"):
        check_eigh(ctx, a, upper=False)
    assert simulator_count("cusolverDnSsyevd") == before + 4


@pytest.mark.simulator
def test_eigh_too_large_to_retry_reports_it(ctx):
    with simulating(no_convergence="syevd"), fails("NO_CONVERGENCE", "rush_eigh"):
        ctx.eigh(ctx.eye(np.float32, 2049, 2049, 0), False, want=(True, False, False))


def check_solve(ctx, a):
    b = a[..., :2] + 1
    check_solution(a, b, ctx.solve(a, b, None, want=(True, False)))


# Each check, a size that our kernels take only in a batch, and the routine that takes it otherwise.
CHOICES = {
    "qr": (check_qr, (70, 5), "cusolverDnSgeqrf"),
    "lu": (check_lu, (5, 70), "cusolverDnSgetrf"),
    "cholesky": (lambda ctx, a: check_cholesky(ctx, a, False), (65, 65), "cusolverDnSpotrf"),
    "eigh": (lambda ctx, a: check_eigh(ctx, a, True), (33, 33), "cusolverDnSsyevd"),
    "solve": (check_solve, (65, 65), "cublasStrsm_v2"),
}


@pytest.mark.simulator
@pytest.mark.parametrize("name", CHOICES)
@pytest.mark.parametrize("count", [7, 8])
def test_batches_use_our_kernels(ctx, rng, name, count):
    check, (m, n), routine = CHOICES[name]
    a = (definite if m == n else sample)(rng, (count, m, n), np.float32)
    before = simulator_count(routine)
    check(ctx, a)
    assert (simulator_count(routine) > before) == (count == 7)


@pytest.mark.cuda
def test_the_largest_single_matrix_for_jacobi(ctx, rng):
    check_eigh(ctx, hermitian(sample(rng, (32, 32), np.complex64)), upper=False)


@pytest.mark.cuda
def test_matrices_past_shared_memory(ctx, rng):
    """More of them than the simulated card takes at once, too."""
    a = sample(rng, (17, 15000, 1), np.complex128)
    check_qr(ctx, a)
    check_lu(ctx, a)


def test_long_batches(ctx, rng):
    a = definite(rng, (20011, 2, 2), np.float32)
    check_qr(ctx, a)
    check_cholesky(ctx, a, upper=True)
    check_eigh(ctx, a, upper=False)
    check_solve(ctx, a)
    a[20007] = 0
    expected = np.where(np.arange(len(a)) == 20007, lib.RUSH_ERR_SINGULAR, lib.RUSH_OK)
    assert_array_equal(arrays(ctx.inverse(a))[1], expected)


@pytest.mark.simulator
@pytest.mark.parametrize("n", [3, 65])
def test_nothing_waits_with_info(ctx, rng, n):
    a = ctx.tensor(definite(rng, (2, n, n), np.float64))

    def work():
        lu, pivots, _ = ctx.lu(a)
        ctx.qr(a, None), ctx.cholesky(a, 0), ctx.eigh(a, 0), ctx.inverse(a), ctx.slogdet(a)
        ctx.solve(a, a, None), ctx.lu_solve(lu, pivots, a, None)

    # The first time, it loads kernels and libraries.
    work()
    before = simulator_count("host_waits")
    work()
    assert simulator_count("host_waits") == before


@pytest.mark.cuda
def test_sizes_past_cusolver_are_refused(ctx):
    one = np.ones(1, np.float32)
    # Too wide to be split into blocks of rows, as a narrower matrix of this size would be.
    with fails("UNSUPPORTED", "32-bit", "[262144, 4097]"):
        ctx.qr(ctx.broadcast_to(one, (2**18, 4097)), None, want=(False, True, True))
    with fails("UNSUPPORTED", "32-bit"):
        ctx.eigh(ctx.broadcast_to(one, (16385, 16385)), False, want=(True, False, True))


@pytest.mark.simulator
@pytest.mark.parametrize("routine", ["cusolverDnDgetrf", "cublasDtrsm_v2"])
def test_a_failing_routine_is_named(ctx, routine):
    with simulating(fail_call=routine + ":7"), fails("DEVICE_FAILURE", routine.removesuffix("_v2")):
        ctx.inverse(np.eye(65))
