"""Each public function of the Python package, on the CPU: the layer above C has no device code."""

import copy
import inspect
import pickle
import random
import re
from pathlib import Path

import numpy as np
import pytest
import rushlight as rl
import scipy.linalg
import scipy.special

X = np.random.default_rng(0).normal(size=(2, 3, 3))


def same(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), 1e-9, 1e-12, strict=True)


def cases(text):
    return re.split(r"; |\n +", text.strip())


@pytest.fixture
def x():
    return rl.asarray(X, copy=True)


@pytest.mark.parametrize("code", cases("""
    p.zeros(np.array([2, 1])); p.zeros_like(x > 0); p.ones_like(x); p.full_like(x, 2)
    p.empty((0, 2)); p.empty_like(x[:0]); p.astype(x * 9, p.int32); p.full(2, np.True_)
    p.full(2, x[0, 0, 0]); p.arange((x > 0).sum()); p.where(x > 0, 1, 0.5); p.where(x > 0, 1, 0)
    p.asarray([[x.astype(p.float32)[0, 0, 0]]] * 2); p.asarray([x[0, 0, 0] > 0, 2])
    p.asarray([np.float32(1)]); p.asarray([x, x], dtype=p.complex64)
    p.permute_dims(x, (1, 2, 0)); p.swapaxes(x, 0, 2); p.matrix_transpose(x); p.flip(x, axis=1)
    p.squeeze(x[:1, :1], 1); p.diagonal(x, offset=1); p.broadcast_arrays(x[0, 0], x)[0]
    p.broadcast_to(x[0], (4, 3, 3)); p.broadcast_shapes((2, 1), (3,)); p.tril(x, k=-1)
    p.take(x, p.asarray([2, 0]), axis=1); p.reshape(x, (-1, 2)); x.reshape(np.int64(3), -1)
    p.pad(x, 1); p.pad(x, [(1, 2)]); p.pad(x[0], [(1, 2), (3, 4)]); p.pad(x[0], [[1], [2]])
    p.linalg.outer(x[0, 0], x[0, 1]); p.roll(x, (1, 1), axis=(1, 1))
    p.vecdot(x[0], x[1, 0], axis=0); p.vecdot(x[0] * 1j, x, axis=1); p.vecdot(x, x[0], axis=-2)
    p.full(2, np.float32(1.5)); p.full(2, np.uint64(2**63)); p.full(2, np.complex64(1j))
    p.linspace(np.float32(0), 1, 3); p.linspace(np.int8(0), 1, 3); p.arange(np.int8(3))
    p.where(x > 0, np.float32(1), 2); p.where(x > 0, np.int8(1), 2.5)
    p.asarray([np.uint64(2**63), 0.5]); p.asarray([np.uint64(2**63 - 1), -1]).shape
    p.positive(x); p.square(x); p.reciprocal(x); p.matmul(x, x[0]); -x; +x; x.flatten(); x.nbytes
    p.prod(x, axis=0); p.mean(x, axis=1, keepdims=True); p.min(x); p.max(x, axis=-1); p.argmin(x)
    p.any(x > 1, axis=0); p.all(x > -1, axis=0); p.std(x); x[:1].squeeze(); x.argmin(1); x.prod()
    np.sum(x); np.mean(x, 1); np.max(x, keepdims=True); np.std(x, ddof=1); np.all(x); x.var(0)
    p.fft.ifft(x, n=4); p.fft.rfft(x, axis=0); p.fft.fftn(x); p.fft.fft2(x, s=(2, 4))
    p.fft.ifftn(x, axes=(0, 2)); p.fft.ifft2(x, norm="forward"); p.fft.rfft2(x); p.fft.irfftn(x)
    p.fft.irfft2(x, s=(3, 5)); p.fft.rfftfreq(5, d=2); p.fft.ifftshift(x, axes=1)
    p.linalg.det(x); p.linalg.diagonal(x, offset=-1); abs(p.linalg.eigh(x, UPLO="U").eigenvectors)
    p.linalg.vector_norm(x, axis=1, ord=3); p.finfo(p.float16).max == 65504
    p.iinfo(p.int16).min; p.isdtype(x.dtype, ("integral", "real floating")); x[0, 0, 0] in x
    round(x[0, 0, 0], 2); complex(x[0, 0, 0]); [5, 6][(x > 0).sum() % 2]; float(x.max())
    x[1:, 2, :1].item(); (x[0, 0, 0] > 0).item(); (x[0, 0, 0] * 1j).item()
    copy.copy(x); copy.deepcopy(x); x.__array_namespace__().exp(x); bytes(x) == X.tobytes()
    f"{x.sum():.3f} {(x > 0).sum()}" == f"{X.sum():.3f} {(X > 0).sum()}"
"""))  # fmt: skip
def test_like_numpy(x, code):
    names = {"np": np, "copy": copy, "X": X}
    same(*(eval(code, names | {"p": p, "x": x}) for p, x in [(rl, x), (np, X)]))


@pytest.mark.parametrize("code", cases("""
    x + X; X + x; x @ X; X @ x; x == X; x == [1]; (x > 0).sum() * [1]; x.sum(out=x)
    rl.optim.SGD(x); rl.dict_copy(x, x); rl.asarray([x.sum(), "a"])
"""))  # fmt: skip
def test_what_would_leave_the_tape_or_mislead_is_refused(x, code):
    with pytest.raises(TypeError, match=r"asarray|out|tensor"):
        eval(code, {"rl": rl, "x": x, "X": X})


@pytest.mark.parametrize("code", cases("""
    x.T; rl.linalg.svd_top_k(x, 1, tolerance=0); rl.linalg.qr(x, mode="r"); rl.optim.SGD([])
    rl.fft.fft(x, norm=""); x.__array_namespace__(api_version="2024.12")
    rl.pad(x[0], (1, 2, 3, 4)); rl.linalg.outer(x, x); rl.linalg.norm(x, 2)
    rl.expand_dims(x, (0, 0)); rl.expand_dims(x, (4, -1)); rl.moveaxis(x, (0, 1), (1, 1))
    rl.moveaxis(x, (0, -3), (1, 2)); rl.vecdot(x, x[0], axis=2); rl.optim.SGD([x, x]).step([x])
"""))  # fmt: skip
def test_what_has_no_sure_meaning_is_refused(x, code):
    with pytest.raises(rl.Error):
        eval(code, {"rl": rl, "x": x})


@pytest.mark.parametrize("nested", [[np.uint64(2**63), 1], [[-1], np.uint64([2**64 - 1])]])
def test_mixed_integers_do_not_wrap(nested):
    with pytest.raises(OverflowError):
        rl.asarray(nested)


@pytest.mark.parametrize("code", cases("""
    v[0], v[1] = v[1], v[0]; x[0, 0, 1], x[1, 2, -1] = x[1, 2, -1], x[0, 0, 1]
    v[np.int8(0)], v[2,] = v[2,], v[np.int8(0)]; v[0], v[1], v[2] = reversed(list(v))
    random.Random(1).shuffle(v); v[1] += 1; v[1, ...][...] = 7; x[0, 1][2] = 7
    v[0], v[1] = v[1], v[0, ...][()]
"""))  # fmt: skip
def test_one_element_is_a_copy_as_in_numpy(x, code):
    expected = X.copy()
    for array in x, expected:
        exec(code, {"x": array, "v": array[0, 0], "np": np, "random": random})
    same(x, expected)


@pytest.mark.parametrize("code", cases("""
    rl.Formula("out = k * z", "z", parameters="k")(x, k=k); rl.pad(x, 1, constant_values=k)
    rl.axpy(x.copy(), x, alpha=k); rl.gemm(x.copy(), x, x, beta=k); rl.linspace(0, k, 3)
    rl.arange(k); rl.random.Generator(0).normal(k); rl.linalg.vector_norm(x, ord=k)
    rl.nn.layer_norm(x, 3, eps=k); rl.linalg.pinv(x, rtol=k)
"""))  # fmt: skip
def test_a_tracked_tensor_is_not_a_number(x, code):
    def run(k):
        result = eval(code, {"rl": rl, "x": x, "k": k})
        return None if result is None else result.tolist()

    k, expected = rl.asarray(0.5), run(0.5)
    with rl.Tape(k) as tape:
        with pytest.raises(TypeError, match="lose its gradient"):
            run(k)
        assert run(k.detach()) == expected
        with tape.paused():
            assert run(k) == expected
    assert run(k) == expected


def test_least_squares(x):
    fit = rl.linalg.lstsq(x[0], x[1])
    same(fit.solution, np.linalg.lstsq(X[0], X[1])[0])
    assert fit.rank == 3
    with pytest.raises(TypeError):
        fit[1]


def test_a_formula_takes_its_numbers_by_position_or_by_name(x):
    formula = rl.Formula("y = a * z + out", ["z"], parameters=["a", "out"], outputs="y")
    for y in formula(x, 2, 3), formula(x, 2, out=3), formula(x, out=3, a=2):
        same(y, 2 * X + 3)
    for numbers, named in ([2], {}), ([2], {"a": 3}), ([2, 3, 4], {}), ([2, 3], {"out": 4}):
        with pytest.raises(TypeError, match="1 tensors"):
            formula(x, *numbers, **named)
    formula.into(x, x, 2, out=3)
    same(x, 2 * X + 3)


def test_pickles_name_only_public_modules(x):
    half = x.astype(rl.bfloat16)
    kept = [half, rl.linalg.svd(x), rl.linalg.lstsq(x, x), rl.optim.Adam([x]), rl.ShapeError()]
    kept += [rl.random.Generator(), rl.Formula("out = z", "z"), rl.NamedTensors(x=x)]
    data = pickle.dumps([*kept, rl.finfo(x), rl.iinfo(rl.int8)])
    assert b"rushlight._" not in data
    twin = rl.from_bytes(half.tobytes(), half.shape, half.dtype)
    assert pickle.loads(data)[0].tolist() == twin.tolist() == half.tolist()


def test_what_numpy_lacks(x):
    same(rl.sigmoid(x), scipy.special.expit(X))
    same(rl.erf(x), scipy.special.erf(X))
    same(rl.complex(x, -x), X - 1j * X)
    same(rl.logsumexp(x, axis=1), scipy.special.logsumexp(X, axis=1))
    same(rl.top_k(x, 2).values, np.sort(X)[..., :0:-1])
    same(rl.top_k(x, 2, axis=1, largest=False).indices, np.argsort(X, 1)[:, :2])


def test_writing_in_place(x):
    y, expected = x.copy(), (X + 2 * X) @ X
    rl.axpy(y, x, alpha=2)
    y @= x
    same(y, expected)
    rl.gemm(y, x, x.mT, alpha=2, beta=3)
    expected = 2 * X @ X.mT + 3 * expected
    rl.scatter_add(y[0, 0], rl.asarray([1, 1]), rl.asarray([2.0, 3.0]))
    expected[0, 0, 1] += 5
    same(y, expected)


@pytest.mark.parametrize("adjoint", [False, True])
@pytest.mark.parametrize("upper", [False, True])
def test_solving_with_factors(upper, adjoint):
    def solved(matrix):
        return np.linalg.solve(matrix.conj().T if adjoint else matrix, a[:, :2] + 1)

    a = X[0] + 1j * X[1]
    x, b = rl.asarray(a), rl.asarray(a[:, :2] + 1)
    factors = rl.linalg.lu_factor(x)
    same(factors.LU, scipy.linalg.lu_factor(a)[0])
    same(rl.linalg.lu_solve(factors, b, adjoint=adjoint), solved(a))
    factor = rl.linalg.cholesky(x @ rl.conj(x).T, upper=upper)
    same(rl.linalg.cholesky_solve(factor, b, upper=upper), solved(a @ a.conj().T))
    triangle, options = np.triu(a) if upper else np.tril(a), {"upper": upper, "adjoint": adjoint}
    same(rl.linalg.solve_triangular(x, b, **options), solved(triangle))
    np.fill_diagonal(triangle, 1)
    same(rl.linalg.solve_triangular(x, b, unit_diagonal=True, **options), solved(triangle))


def test_an_unchecked_failure_spares_the_batch(x):
    x[0] = 0
    inverse = np.asarray(rl.linalg.inv(x, check=False))
    assert np.isnan(inverse[0]).all()
    same(inverse[1], np.linalg.inv(X[1]))


@pytest.mark.parametrize(
    "options, rank",
    [
        ({"max_rank": 3}, 3),
        ({"max_rank": 3, "tolerance": 1e-10}, 3),
        ({"rtol": 0.2}, 3),
        ({"atol": 0.2}, 6),
        ({"weight_cutoff": 0.1}, 2),
    ],
)
def test_low_rank(options, rank):
    u, _, vh = np.linalg.svd(np.random.default_rng(0).normal(size=(90, 80)), full_matrices=False)
    s = 8 * 0.5 ** np.arange(80)
    a, best = rl.asarray(u * s @ vh), (u * s)[:, :rank] @ vh[:rank]
    top, cut = rl.linalg.svd_top_k(a, rank, tolerance=1e-10), rl.linalg.svd_truncated(a, **options)
    for found in top, cut:
        np.testing.assert_allclose(found.U * found.S @ found.Vh, best, atol=1e-9)
        assert found.residual <= 1e-10
    assert cut.rank == rank
    same(cut.discarded_weight, (s[rank:] ** 2).sum())


def test_merging_accumulators(x):
    first, second = rl.linalg.SVDAccumulator(3), rl.linalg.SVDAccumulator(3)
    first.add(x[0])
    second.add(x[1])
    first.merge(second)
    assert (first.shape, first.dtype) == ((6, 3), rl.float64)
    same(abs(first.r()), abs(np.linalg.qr(X.reshape(6, 3)).R))
    same(abs(first.svd()[1]), abs(np.linalg.svd(X.reshape(6, 3)).Vh))


def test_distributions():
    generator, size = rl.random.Generator(1), 4000
    for drawn, mean, variance in [
        (generator.random(size, rl.float32), 1 / 2, 1 / 12),
        (generator.uniform(2, 8, size), 5, 3),
        (generator.standard_normal(size), 0, 1),
        (generator.normal(3, 2, size), 3, 4),
        (generator.integers(3, size=size), 1, 2 / 3),
        (generator.integers(1, 3, size, endpoint=True), 2, 2 / 3),
        (generator.bernoulli(0.25, size), 1 / 4, 3 / 16),
    ]:
        assert np.asarray(drawn).mean() == pytest.approx(mean, abs=4 * (variance / size) ** 0.5)
        assert np.asarray(drawn).var() == pytest.approx(variance, rel=0.1)
    weight, bias = rl.nn.initial_parameters((50, 4, 2, 2), generator=generator)
    assert bias.shape == (50,) and 0.24 < abs(weight).max() <= 0.25
    dropped = rl.nn.dropout2d(rl.ones((8, 8, 2, 2)), 0.75, generator=generator)
    assert set(dropped.sum((2, 3)).flatten().tolist()) == {0, 16}


def test_the_tape_and_named_parameters(x):
    model = {"w": x, "b": rl.asarray(1.0)}
    with rl.Tape(x) as tape:
        tape.watch(model["b"])
        with tape.paused():
            assert not tape.is_recording and not tape.tracks(x * 2)
        assert tape.is_recording and tape.tracks(x * 2) and not tape.tracks(x.detach())
        loss = rl.asarray([rl.nn.relu(x * 2, inplace=True).sum(), 3 * model["b"]]).sum()
        gradients = tape.gradients(loss, dict(reversed(model.items())))
    rl.optim.SGD(model, 0.5).step(gradients)
    same(x, X - (X > 0))
    same(model["b"], -0.5)


@pytest.mark.parametrize(
    "code, slope",
    [
        ("y += x", 2),
        ("y *= x", 2 * X),
        ("y *= y", 2 * X),
        ("y @= rl.eye(3) * 2", 2),
        ("y[y > 0] = 0", X <= 0),
        ("y = rl.asarray([[1, 0], [0, x.sum()]])", 1),
        ("y = x[1, 2, 0] * 2 + x[0][0][0]", 2 * (X[1, 2, 0] == X) + (X[0, 0, 0] == X)),
        ("y = rl.full(3, x.sum())", 3),
    ],
)
def test_the_tape_follows(x, code, slope):
    with rl.Tape(x) as tape:
        exec(code, names := {"rl": rl, "x": x, "y": x.copy()})
        same(tape.gradients(names["y"].sum(), x), np.zeros_like(X) + slope)


def test_loading_into_named_tensors(x, tmp_path):
    rl.save(x, tmp_path / "x.npy")
    same(rl.load_tensor(tmp_path / "x.npy"), X)
    rl.save({"m.w": x, "m.extra": x}, tmp_path / "m.safetensors", metadata={"epoch": "2"})
    file, model = rl.load(tmp_path / "m.safetensors"), {"w": rl.zeros_like(x, dtype=rl.float32)}
    assert file.metadata == rl.load_bytes(rl.save_bytes(file)).metadata == {"epoch": "2"}
    same(rl.load_tensor(tmp_path / "m.safetensors", prefix="m.w"), X)
    with pytest.raises(KeyError) as caught:
        rl.dict_copy(model, file)
    assert str(caught.value).startswith('rush_dict_copy: missing keys: "w"')
    options = {"prefix": "m.", "allow_missing": True, "allow_unexpected": True, "cast": True}
    rl.dict_copy(model | {"absent": x}, file, **options)
    same(model["w"], X.astype("f4"))


def test_contexts_and_descriptions(x):
    ctx = rl.Context(threads=1)
    rl.ones(1000, device=ctx)
    ctx.synchronize()
    assert ctx.memory_stats()["cached_bytes"] >= 8000
    ctx.trim_memory()
    assert ctx.memory_stats()["cached_bytes"] < 8000
    ctx.set_memory_limit(1 << 20)
    with pytest.raises(MemoryError):
        rl.ones(1 << 20, device=ctx)
    assert ctx.simd in rl.system_report() and rl.blas_name() in rl.system_report()
    assert rl.context("cpu") is x.device is not ctx and repr(ctx) == "<rushlight.Context on cpu>"
    assert (Path(rl.get_include()) / "rushlight/plugin_sdk.h").exists()
    assert x.is_contiguous and not x.mT.is_contiguous and not x.is_read_only
    assert x.data_ptr() == np.asarray(x).ctypes.data and x.dtype.itemsize == 8
    assert repr(rl.arange(3)) == str(rl.arange(3)) == "[0, 1, 2]\ni64 [3] on cpu"
    formula = pickle.loads(pickle.dumps(rl.Formula("out = 2 * z", "z")))
    same(eval(repr(formula), vars(rl))(x), 2 * X)


def test_every_public_function_has_a_test():
    """The generated elementwise ones that NumPy has are tested by a loop."""
    used = set()
    for path in Path(__file__).parent.glob("test_*.py"):
        used |= set(re.findall(r"\.(\w+)", path.read_text()))
    used |= {name for name in rl._elementwise.__all__ if hasattr(np, name)}
    owners = [rl, rl.Tensor, rl.Context, rl.Tape, rl.random.Generator, rl.cuda.Module]
    owners.append(rl.linalg.SVDAccumulator)
    names = {name for owner in owners for name, f in vars(owner).items() if inspect.isfunction(f)}
    for module in rl.fft, rl.linalg, rl.nn, rl.random:
        names |= {name for name in module.__all__ if not name.endswith("Result")}
    assert {name for name in names - used if not name.startswith("_")} == set()
