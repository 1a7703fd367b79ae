"""The Python package against NumPy, on the CPU and the simulator."""

import ctypes
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import rushlight as rl

from gpu import ADD_SOURCE, made_by, nvidia

DEVICE = os.environ.get("RUSHLIGHT_TEST_DEVICE", "cpu")
X = np.random.default_rng(0).normal(size=(2, 3, 3))


def same(ours, theirs):
    ours = np.asarray(ours.to_device("cpu"))
    np.testing.assert_allclose(ours, np.asarray(theirs), 1e-9, 1e-12, strict=True)


@pytest.mark.parametrize("code", """
    2 - x / 3 * x**2 % 5; x @ x.mT * 1j; p.where((x > 0) & ~(x > 1), x, 2); p.clip(x, 0, 1)
    p.sum(x, axis=(0, 2)); p.sort(x); p.nonzero(x > 0)[1]; p.roll(x, 2); p.tile(x, (2, 1))
    p.pad(x, (1, 2), "edge"); p.moveaxis(x, 0, -1)
    p.cumulative_sum(x, axis=1, include_initial=True)
    p.linalg.svd(x).S; p.linalg.solve(x, x[0]); p.linalg.eigvalsh(x); p.linalg.pinv(x)
    p.linalg.norm(x, 1, (0, 2)); p.fft.fftshift(p.fft.rfftn(x, s=(4, 2), axes=(0, 1)))
    pickle.loads(pickle.dumps(x)); p.asarray(x.tolist()); p.arange(2, 9, 3)
    p.asarray([0.5, x[0, 0, 0]])
    p.linalg.slogdet(x).logabsdet; p.linalg.cholesky(x @ x.mT); abs(p.linalg.qr(x).R)
    p.linalg.cond(x, 1); p.linalg.matrix_rank(x); p.linalg.trace(x)
    p.linalg.matrix_norm(x, ord=-1); p.linalg.inv(x); p.vecdot(x * 1j, x + 1j); p.outer(x, x)
    p.var(x, axis=1, correction=1); p.argmax(x); p.count_nonzero(x > 0); p.triu(x, k=1)
    p.stack(p.unstack(x), axis=1); p.concat([x, x], axis=None); p.expand_dims(x, (0, -1))
    p.take_along_axis(x, p.argsort(x), axis=-1); p.fft.irfft(p.fft.fft(x), n=5, norm="ortho")
    p.fft.fftfreq(5, d=2); p.linspace(0, 1j, 4); p.eye(2, 3, k=1)
    p.full(2, 2**64 - 1, dtype=p.uint64)
    p.tensordot(x, x[0].T, axes=1)
""".strip().replace("\n    ", "; ").split("; "))  # fmt: skip
def test_values(code):
    tensor = rl.asarray(X, device=DEVICE)
    same(*(eval(code, {"p": p, "x": x, "pickle": pickle}) for p, x in [(rl, tensor), (np, X)]))


@pytest.mark.parametrize(
    "key",
    [
        -1,
        np.s_[..., None, ::-2],
        X > 0,
        np.s_[:, [2, 0, 2]],
        np.s_[[0, 1], :, [2, 0]],
        np.s_[0, :, [1]],
        np.s_[:, [[0], [1]], [1, 2]],
        [],
    ],
)
def test_indexing(key):
    x, expected = rl.asarray(X, device=DEVICE, copy=True), X.copy()
    same(x[key], X[key])
    x[key] = expected[key] = np.arange(X[key].size, dtype=float).reshape(X[key].shape)
    x[key] += 1
    expected[key] += 1
    same(x, expected)


@pytest.mark.parametrize(
    "code, error",
    [
        ("x + x[:, :2]", ValueError),
        ("x + x.astype(rl.float32)", TypeError),
        ("x[5]", IndexError),
        ("rl.linalg.inv(x * 0)", rl.LinAlgError),
        ("rl.load('absent')", FileNotFoundError),
        ("rl.exp([1])", TypeError),
        ("rl.asarray([[1], []])", ValueError),
        ("rl.Plugin('./absent')", OSError),
        ("rl.custom_function(lambda x: 1 / 0, None)(x)", ZeroDivisionError),
    ],
)
def test_errors(code, error):
    with pytest.raises(error):
        eval(code, {"rl": rl, "x": rl.asarray(X, device=DEVICE)})


def test_differentiating_through_the_plugin_and_a_custom_function():
    plugin = rl.Plugin(Path(os.environ["RUSHLIGHT_BUILD"]) / "examples/d_sigmoid.so")
    assert list(plugin) == ["d_sigmoid"]
    triple = rl.custom_function(lambda x: 3 * x, lambda inputs, outputs, slopes: 3 * slopes[0])
    x, s = rl.asarray(X, device=DEVICE), 1 / (1 + np.exp(-X))
    with rl.Tape(x) as tape:
        same(tape.gradients(triple(plugin.d_sigmoid(x)).sum(), x), 3 * s * (1 - s) * (1 - 2 * s))


def test_formulas_files_and_the_accumulator(tmp_path):
    x = rl.asarray(X, device=DEVICE)
    same(rl.Formula("out = k * z", "z", parameters="k")(x, k=2), 2 * X)
    rl.save({"x": x}, tmp_path / "x.npz")
    same(rl.load(tmp_path / "x.npz")["x"], np.load(tmp_path / "x.npz")["x"])
    same(rl.load_bytes(rl.save_bytes({"x": x}))["x"], X)
    accumulator = rl.linalg.SVDAccumulator(3, device=DEVICE)
    for block in x:
        accumulator.add(block)
    same(accumulator.svdvals(), np.linalg.svdvals(X.reshape(6, 3)))
    same(rl.asarray(np.from_dlpack(x, device="cpu")), X)


def test_every_generated_elementwise_function():
    x = rl.asarray(abs(X), device=DEVICE)
    # The simulator compiles a kernel for each, so it gets a sample.
    names = [name for name in rl._elementwise.__all__ if hasattr(np, name)]
    for name in names[:: 1 if DEVICE == "cpu" else 12]:
        ours, theirs = (x > 1, abs(X) > 1) if "logical" in name else (x, abs(X))
        other = [1] * (getattr(getattr(np, name), "nin", 1) - 1)
        same(getattr(rl, name)(*other, ours), getattr(np, name)(*other, theirs))


def test_a_generator_goes_on_from_its_state():
    generator = rl.random.default_rng(1)
    first = generator.normal(size=4, device=DEVICE).tolist()
    twin = pickle.loads(pickle.dumps(generator))
    assert generator.normal(size=4).tolist() == twin.normal(size=4).tolist() != first
    assert sorted(generator.permutation(5, device=DEVICE).tolist()) == [0, 1, 2, 3, 4]


def ptx_of(source):
    program, size = made_by("nvrtcCreateProgram", source, None, 0, None, None), ctypes.c_size_t()
    nvidia("nvrtcCompileProgram", program, 0, None)
    nvidia("nvrtcGetPTXSize", program, ctypes.byref(size))
    image = ctypes.create_string_buffer(size.value)
    nvidia("nvrtcGetPTX", program, image)
    nvidia("nvrtcDestroyProgram", ctypes.byref(program))
    return image.value


@pytest.mark.cuda
def test_a_kernel_of_ones_own():
    values = np.arange(100, dtype=np.float32)
    x, y = (rl.asarray(values, device=DEVICE) for _ in range(2))
    compiled = rl.cuda.Module(ADD_SOURCE, options=["-Dadd=renamed"], device=DEVICE)
    compiled.launch("renamed", 4, 32, y, x, ctypes.c_int(100))
    loaded = rl.cuda.Module.load(ptx_of(ADD_SOURCE.encode()), device=DEVICE)
    loaded.launch("add", (2, 1), (25, 1, 1), y, rl.broadcast_to(x, 100), np.int32(100))
    loaded.launch("add", (4, 0), 32, y, x, np.int32(100))
    same(y, values * np.where(values < 50, 3, 2).astype("f4"))
    with pytest.raises(TypeError):
        loaded.launch("add", 4, 32, y, x, 100)
    with pytest.raises(rl.CompileError, match="misspelt"):
        rl.cuda.Module("misspelt", device=DEVICE)


class Foreign:
    """Hides that the producer is a tensor of ours."""

    def __init__(self, x):
        self.x, self.__dlpack_device__ = x, x.__dlpack_device__

    def __dlpack__(self, **options):
        self.stream = options["stream"]
        return self.x.__dlpack__(**options)


class LegacyForeign(Foreign):
    def __dlpack__(self, stream):
        return super().__dlpack__(stream=stream)


@pytest.mark.cuda
@pytest.mark.parametrize("kind", [Foreign, LegacyForeign])
def test_dlpack_hands_over_the_stream(kind):
    """The simulator runs a stream only when it must, so a missing order reads NaN."""
    source, target = rl.Context(DEVICE), rl.Context(DEVICE)
    for device in target, None:
        producer = kind(rl.asarray(X, device=source)[1] * 2)
        x = rl.from_dlpack(producer, device=device, copy=False)
        assert (x.data_ptr(), producer.stream) == (producer.x.data_ptr(), x.device.stream)
        assert x.device is rl.context(device or DEVICE)
        del producer
        same(x, 2 * X[1])
    same(rl.asarray(kind(x), device="cpu"), 2 * X[1])
    with pytest.raises(BufferError):
        rl.from_dlpack(kind(x), device="cpu", copy=False)
    with pytest.raises(BufferError, match="to_device"):
        np.asarray(x)
    del x
    assert source.memory_stats()["live_tensors"] == 0
