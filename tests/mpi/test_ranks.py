"""rushlight-mpi against NumPy and against one process. Run it under mpirun, with -x."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from capi import Context, RushError, bfloat16, ffi
from checks import (
    ALL,
    DEVICE,
    INTEGER,
    LAYOUTS,
    LINALG,
    NUMBER,
    SIMULATED,
    FailingAllocator,
    fails,
    laid_out,
    sample,
)
from factors import arrays
from matrices import (
    FAMILIES,
    SCALES,
    matrix,
    orthogonality_ratio,
    residual_ratio,
    svd_ratio,
    wide,
    with_singular_values,
)
from ranks import (
    MAX,
    MIN,
    RANK,
    SIZE,
    SUM,
    Group,
    from_rank_0,
    gathered,
    own_rows,
    spy,
    traffic,
)

LAST = SIZE - 1
ROUTES = [{}, {"message_bytes": 20}] + ([{"cuda_aware": 1}] if SIMULATED else [])
UNEVEN = [23, 2, 0, 16][:SIZE]
JUDGES = itertools.cycle(range(SIZE))


@pytest.fixture
def group(ctx):
    with Group(ctx) as made:
        yield made


def check_factors(group, a, counts, layout="dense"):
    own = laid_out(group.ctx, own_rows(a, counts), layout)
    u, s, vh = arrays(group.svd(own))
    q, r = arrays(group.qr(own))
    u, q, k = gathered(u, counts), gathered(q, counts), min(a.shape)
    assert (u.shape, s.shape, vh.shape) == ((len(a), k), (k,), (k, a.shape[1]))
    shared = np.frombuffer(s.tobytes() + vh.tobytes() + r.tobytes(), np.uint8)
    assert (shared == from_rank_0(shared)).all()
    # All ranks now hold the same factors, so they take turns to judge them.
    if next(JUDGES) == RANK:
        assert svd_ratio(a, u, s, vh) < 50
        assert residual_ratio(a, wide(q) @ wide(r), a.shape[1]) < 30 and orthogonality_ratio(q) < 30
        assert not np.tril(r, -1).any() and (np.diag(r) == abs(np.diag(r))).all()


@pytest.mark.parametrize("dtype", LINALG[1:3] if SIMULATED else LINALG)
def test_accuracy(group, rng, dtype):
    splits = [UNEVEN, [0, 1, 0, 2][:SIZE], [3] * SIZE, [0] * LAST + [12]]
    splits += [] if SIMULATED else [[300] * SIZE]
    kinds = list(itertools.product(FAMILIES, SCALES))
    for i, counts in enumerate(splits):
        for family, scale in kinds[i :: 8 if SIMULATED else 1]:
            check_factors(group, matrix(rng, family, sum(counts), 7, dtype, scale), counts)


def test_views_and_edge_sizes(group, rng):
    for layout, columns in zip(LAYOUTS, [1, 2, 3, 0, 50], strict=True):
        check_factors(group, sample(rng, (sum(UNEVEN), columns), np.float64), UNEVEN, layout)
    check_factors(group, np.zeros((0, 3)), [0] * SIZE)


@pytest.mark.hardware
def test_rows_enough_for_the_blocked_kernels(group, rng):
    counts = [4000, 900, 30, 2500][:SIZE]
    check_factors(group, matrix(rng, "geometric", sum(counts), 40, np.float32), counts)


def test_a_singular_value_too_large_for_the_type(group):
    for counts in [9] * SIZE, [1] * LAST + [9]:
        own = np.tile(np.float32([3e38, 0]), (counts[RANK], 1))
        u, s, vh = arrays(group.svd_top_k(own, 2))
        assert_allclose(u[:, 0], sum(counts) ** -0.5, 1e-5)
        assert_array_equal(s, [np.inf, 0])
        assert_allclose(vh, np.eye(2), atol=1e-6)


@pytest.mark.parametrize("options", ROUTES)
def test_signs_and_top_k_are_those_of_one_process(ctx, rng, options):
    a = with_singular_values(rng, sum(UNEVEN), 5, np.arange(5.0, 0, -1), np.complex128)
    u, s, vh, _ = arrays(ctx.svd(a, None))
    own = own_rows(a, UNEVEN)
    with Group(ctx, **options) as group:
        for k in (0, 2, 5):
            expected = own_rows(u, UNEVEN)[:, :k], s[:k], vh[:k]
            for found, wanted in zip(arrays(group.svd_top_k(own, k)), expected, strict=True):
                assert_allclose(found, wanted, atol=1e-12)
        assert_allclose(group.svd(own, want=(False, RANK == 0, True))[2].numpy(), vh, atol=1e-12)


@pytest.mark.cuda
def test_tf32_and_ranks_on_different_devices(rng):
    with Group(Context("cpu" if RANK == 1 else DEVICE, allow_tf32=RANK != 1)) as group:
        check_factors(group, sample(rng, (sum(UNEVEN), 8), np.float32), UNEVEN)


def test_traffic_does_not_grow_with_the_rows(group, rng):
    few, many = (sample(rng, (rows, 6), np.float64) for rows in (6, 300 if SIMULATED else 6000))
    for call in (group.qr, group.svd, lambda a: group.svd_top_k(a, 2)):
        seen = traffic(lambda call=call: call(few))
        assert seen == traffic(lambda call=call: call(many))
        assert 0 < seen[2] <= 6 * 6 * 8


def test_long_data_is_split(ctx):
    values = np.arange(1001.0)
    with Group(ctx, message_bytes=100) as group:
        assert traffic(lambda: group.all_reduce(values, SUM))[2:] == (96, 84)
        assert traffic(lambda: group.broadcast(values, 0))[2] == 100
        assert traffic(lambda: group.svd_top_k(np.eye(9), 9))[2] == 100


@pytest.mark.parametrize("options", ROUTES)
def test_broadcast_and_all_reduce(ctx, rng, options):
    with Group(ctx, **options) as group:
        shapes = itertools.cycle([(3, 5), (), (2, 3, 2), (0, 2)])
        for i, (dtype, shape) in enumerate(zip(ALL, shapes, strict=False)):
            values, root = sample(rng, shape, dtype), i % SIZE
            given = laid_out(ctx, values, "reversed") if root == RANK else None
            assert_array_equal(group.broadcast(given, root).numpy(), values, strict=True)
        for dtype in NUMBER[::2] if SIMULATED else NUMBER:
            stack = rng.integers(0, 50, (SIZE, 3, 5)).astype(dtype)
            is_complex = np.iscomplexobj(stack)
            stack = stack * (1 - 2j) if is_complex else stack
            own = laid_out(ctx, stack[RANK], "transposed")
            for code, reduce in [(SUM, np.sum), (MIN, np.min), (MAX, np.max)][: 3 - 2 * is_complex]:
                expected = reduce(stack, axis=0).astype(dtype)
                assert_array_equal(group.all_reduce(own, code).numpy(), expected, strict=True)
            assert_array_equal(own.numpy(), stack[RANK])


def test_sums_of_integers_wrap(group):
    """Long enough for MPI's vector loops, and for their remainders."""
    for dtype in INTEGER:
        stack = np.full((SIZE, 201), np.iinfo(dtype).max - 50, dtype)
        assert_array_equal(group.all_reduce(stack[RANK], SUM).numpy(), stack.sum(0, dtype))


def test_large_values_are_not_taken_for_infinite_ones(group):
    large = np.full(9, 3e38, np.float32)
    assert_array_equal(group.all_reduce(large, MAX).numpy(), large)
    with fails("NOT_FINITE", f"on rank {LAST}"):
        group.all_reduce(np.array([1, complex(1, on_last(np.nan, 1))]), SUM)


def test_the_callers_communicator_is_the_one_used(ctx):
    with Group(ctx, which=1) as half:
        assert half.all_reduce(np.array(RANK), SUM).numpy() == sum(range(RANK % 2, SIZE, 2))


@pytest.mark.parametrize("options", ROUTES)
def test_average_gradients(ctx, rng, options):
    kinds = [((3, 4), np.float32), ((), np.float64), ((5,), bfloat16), ((0,), np.float32)]
    stacks = [sample(rng, (SIZE, *shape), dtype) for shape, dtype in [*kinds, ((2,), np.complex64)]]
    own = [np.array(s[RANK]) if UNEVEN[RANK] else np.full_like(s[RANK], np.nan) for s in stacks]
    with Group(ctx, **options) as group:
        found = arrays(group.average([laid_out(ctx, g, "stepped") for g in own], UNEVEN[RANK]))
        assert group.average([], 1) == []
    for average, stack in zip(found, stacks, strict=True):
        assert average.dtype == stack.dtype
        exact = stack.astype(complex).T @ UNEVEN / sum(UNEVEN)
        limit = {np.float64: 1e-15, bfloat16: 1e-2}.get(stack.dtype.type, 1e-6)
        assert_allclose(average.astype(complex), exact.T, atol=limit, rtol=limit)


def test_many_gradients_take_the_messages_of_one(group):
    one, many = (traffic(lambda n=n: group.average([np.ones(3)] * n, 1)) for n in (1, 40))
    assert one[0] == many[0] == 4 and many[3] == 1


def on_last(bad, good):
    return bad if RANK == LAST else good


def test_a_fault_on_one_rank_fails_all(ctx, group):
    good, where = np.ones((4, 3)), f"on rank {LAST}"
    calls = [group.qr, group.svd, lambda t: group.all_reduce(t, MAX)]
    for call in [*calls, lambda t: group.average([good, t], 1)]:
        for value in (np.nan, -np.inf):
            with fails("NOT_FINITE", where, "a NaN or an infinity"):
                call(on_last(np.where(np.eye(4, 3), value, 1), good))
        with fails("ARGUMENT", where, "is NULL"):
            call(on_last(None, good))
        with fails("DTYPE", where, "i8"):
            call(on_last(good.astype(np.int8), good))
        if SIZE > 1:
            with fails("SHAPE", f"rank {LAST} calls", "5", "but rank 0"):
                call(on_last(np.ones((4, 5)), good))
            with fails("DTYPE", f"rank {LAST} calls", "f32", "f64"):
                call(on_last(np.float32(good), good))
        call(good)

    with fails("SHAPE", where, "1 dimensions"):
        group.svd(on_last(np.ones(3), good))
    with fails("SHAPE", "k is 4"):
        group.svd_top_k(good, 4)
    with fails("ARGUMENT", where, "root is 9"):
        group.broadcast(good, on_last(9, 0))
    with fails("ARGUMENT", where, "out is NULL"):
        group.broadcast(good, 0, want=[on_last(False, True)])
    with fails("ARGUMENT", where, "reduction is 7"):
        group.all_reduce(good, on_last(7, SUM))
    with fails("ARGUMENT", where, "weight is negative"):
        group.average([good], on_last(-1, 1))
    with fails("ARGUMENT", "add up to 0"):
        group.average([good], 0)
    with fails("ARGUMENT", where, "message_bytes is 2147483648"):
        Group(ctx, message_bytes=on_last(2**31, 0))
    with fails("ARGUMENT", "communicator is null"):
        Group(ctx, which=2)
    with fails("ARGUMENT", "group is NULL"):
        ctx._call(spy.rush_mpi_qr, (None, good), None)
    a, handle = ctx.tensor(good), on_last(ffi.NULL, ctx.handle)
    assert spy.rush_mpi_qr(handle, group.handle, a.handle, ffi.NULL, ffi.NULL) == 1
    with Group(ctx, allow_non_finite=1) as lenient:
        assert np.isinf(lenient.all_reduce(on_last(good * np.inf, good), SUM).numpy()).all()

    if SIZE > 1:
        with fails("SHAPE", where, "from the root's"):
            group.broadcast(on_last(good.T, good), 0)
        with fails("DTYPE", where, "f32, but the root's is f64"):
            group.broadcast(on_last(np.float32(good), good), 0)
        for call in [
            lambda: on_last(group.qr, group.svd)(good),
            lambda: on_last(lambda: group.broadcast(good, 0), lambda: group.svd(good))(),
            lambda: group.svd(good, want=(on_last(False, True), True, True)),
            lambda: group.svd_top_k(good, on_last(1, 2)),
            lambda: group.broadcast(good, on_last(1, 0)),
            lambda: group.average([good] * on_last(1, 2), 1),
            lambda: Group(ctx, message_bytes=on_last(64, 0)),
        ]:
            with fails("ARGUMENT", f"rank {LAST} calls", "but rank 0 calls"):
                call()


@pytest.mark.parametrize("victim", range(SIZE))
def test_each_allocation_fails_in_turn_on_one_rank(rng, victim):
    allocator = FailingAllocator()
    ctx = Context(DEVICE, disable_cache=1, **allocator.options)
    a = ctx.tensor(sample(rng, (5, 3), np.float32) + RANK)
    with Group(ctx) as group:
        for call in [
            lambda: group.svd(a),
            lambda: group.qr(a),
            lambda: [group.broadcast(a, 0)],
            lambda: [group.all_reduce(a, SUM)],
            lambda: group.average([a, a], 1),
        ]:
            expected = arrays(call())
            for allowed in itertools.count(0, 5 if SIMULATED else 1):
                allocator.allowed = allowed if victim == RANK else None
                try:
                    results = call()
                    break
                except RushError as error:
                    assert error.status == "NO_MEMORY", error
                    assert f"on rank {victim}" in error.message
                assert ctx.stats().live_tensors == 1
            allocator.allowed = None
            assert allowed > 0
            for found, wanted in zip(arrays(results), expected, strict=True):
                assert_array_equal(found, wanted)
            del results
    a.release()
    ctx.release()
    assert not allocator.blocks
