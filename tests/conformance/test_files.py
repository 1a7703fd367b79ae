"""Files that NumPy and safetensors write and read. PyTorch's are in tests/pytorch."""

import io
import json
import os
import struct
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import safetensors.numpy
from dicts import assert_same, dict_of, load

from capi import ROOT, Context, bfloat16, lib
from checks import ALL, DEVICE, LAYOUTS, check_allocation_failures, fails, laid_out

NUMPY_TYPES = [dtype for dtype in ALL if dtype is not bfloat16]
SMALL = {"a": np.arange(6, dtype=np.float32).reshape(2, 3), "b": np.array(True)}
NPZ = {"format": lib.RUSH_FILE_NPZ}
OPTIONS = [{}, NPZ, NPZ | {"compress": 1}, {"format": lib.RUSH_FILE_PYTORCH}]


def written(save, *arguments, **keywords):
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def of_each_type(types):
    arrays = {np.dtype(t).name: np.arange(15).reshape(3, 5).astype(t) for t in types}
    return arrays | {'"poids" é\\\n😀': np.array(2.5), "empty": np.zeros((3, 0), np.int32)}


def safetensors_file(header, data):
    header = json.dumps(header).encode()
    header += b" " * (1 - len(header) % 2)
    return struct.pack("<Q", len(header)) + header + data


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_in_each_order(ctx, version):
    for dtype in NUMPY_TYPES:
        array = np.arange(24).reshape(2, 3, 4).astype(dtype)
        for stored in array, np.asfortranarray(array.astype(array.dtype.newbyteorder(">"))):
            data = written(np.lib.format.write_array, stored, version)
            assert_same(load(ctx, data).arrays(), {"": array})


@pytest.mark.parametrize("compress", [0, 1])
def test_npz_both_ways(ctx, tmp_path, rng, compress):
    arrays = of_each_type(NUMPY_TYPES) | {"noise": rng.random(70001), "zeros": np.zeros(70001)}
    path = tmp_path / "données 1.npz"
    (np.savez_compressed if compress else np.savez)(path, **arrays, labels=["é", "cat"])
    loaded = load(ctx, path)
    assert list(loaded.arrays()) == list(arrays)
    assert loaded.metadata() == {"labels.0": "é", "labels.1": "cat"}
    ctx.save(loaded, str(path), {"compress": compress})
    assert_same(dict(np.load(path)), arrays)
    assert path.read_bytes() == loaded.to_bytes(**NPZ, compress=compress)


def test_zip64(ctx, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    data = written(np.savez, **SMALL)
    assert b"PK\6\6" in data
    assert_same(load(ctx, data).arrays(), SMALL)


def test_safetensors_both_ways(ctx, tmp_path):
    arrays = of_each_type(t for t in NUMPY_TYPES if t is not np.complex128)
    path, metadata = tmp_path / "m.safetensors", {"note": 'é "x"\n', "": ""}
    loaded = load(ctx, safetensors.numpy.save(arrays, metadata))
    ctx.save(loaded, str(path), None)
    assert_same(safetensors.numpy.load_file(path), arrays)
    assert loaded.metadata() == safetensors.safe_open(path, "np").metadata() == metadata


def test_unaligned_data_and_escapes(ctx):
    entry = {"dtype": "F64", "shape": [1], "data_offsets": [0, 8], "new": [{"x": None}, -1.5]}
    data = safetensors_file({"é😀": entry}, struct.pack("<d", 3))
    assert_same(load(ctx, data).arrays(), {"é😀": np.array([3.0])})


@pytest.mark.parametrize("options", OPTIONS)
def test_saving_views(ctx, options):
    a = SMALL["a"]
    views = {layout: laid_out(ctx, a, layout) for layout in LAYOUTS}
    views["broadcast"] = ctx.broadcast_to(a[0], (2, 3))
    expected = dict.fromkeys(LAYOUTS, a) | {"broadcast": a[[0, 0]]}
    assert_same(load(ctx, dict_of(ctx, views).to_bytes(**options)).arrays(), expected)


@pytest.mark.hardware
def test_a_large_view_needs_no_second_copy(ctx, tmp_path):
    row, path = np.arange(600_000.0), str(tmp_path / "large.npy")
    ctx.save_tensor(ctx.broadcast_to(row, (4, row.size)), path, None)
    assert ctx.stats().peak_bytes < 3 * row.nbytes
    assert (np.load(path) == row).all()
    fresh = Context(DEVICE)
    assert (fresh.load_tensor(path, None).numpy() == row).all()
    assert fresh.stats().peak_bytes < 4.1 * row.nbytes


@pytest.mark.cuda
def test_a_tensor_crosses_to_a_gpu_and_back_in_pieces(ctx):
    arrays = {"small": np.arange(9), "large": np.arange(2_200_001), "after": np.arange(9, 99)}
    loaded = load(ctx, written(np.savez, **{k: a.astype(">i8") for k, a in arrays.items()}))
    assert_same(dict(np.load(io.BytesIO(loaded.to_bytes(**NPZ)))), arrays)


@pytest.mark.parametrize("options", [*OPTIONS, {"format": lib.RUSH_FILE_NPY}])
def test_every_truncation(ctx, options):
    data = dict_of(ctx, {"a": SMALL["a"]}).to_bytes(**options)
    for length in range(len(data)):
        with fails("FORMAT"):
            load(ctx, data[:length])


def test_inconsistent_files(ctx):
    def entry(count, begin, end, dtype="U8"):
        return {"dtype": dtype, "shape": [count], "data_offsets": [begin, end]}

    npz = written(np.savez, **SMALL)
    bomb = bytearray(written(np.savez_compressed, a=np.zeros(1)))
    struct.pack_into("<I", bomb, bomb.index(b"PK\1\2") + 24, 1 << 31)
    for data, word in [
        (safetensors_file({"a": entry(2, 0, 2), "b": entry(2, 1, 3)}, b"abc"), "overlaps"),
        (safetensors_file({"a": entry(1 << 40, 0, 2)}, b"ab"), "truncated"),
        (safetensors_file({"a": entry(1, 1, 2)}, b"ab"), "no tensor"),
        (npz.replace(struct.pack("<f", 5), struct.pack("<f", 6)), "checksum"),
        (bytes(bomb), "left over"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b'{\n  "weight_map": {}\n}', "index of shards"),
        (npz.replace(b".npy", b".bin"), "unpack it"),
    ]:
        with fails("FORMAT", word):
            load(ctx, data)
    assert ctx.stats().peak_bytes < 1 << 20


def test_prefix_and_unsupported_arrays(ctx):
    data = written(np.savez, **{"m.a": SMALL["a"], "o": np.array([None]), "r": np.zeros(1, "i,f")})
    with fails("UNSUPPORTED", '"o"', "Python objects"):
        load(ctx, data)
    assert list(load(ctx, data, skip_unsupported=1).arrays()) == ["m.a"]
    assert list(load(ctx, data, prefix="m.").arrays()) == ["a"]
    with fails("KEY", "x."):
        load(ctx, data, prefix="x.")


def test_a_failed_save_leaves_the_old_file(ctx, tmp_path):
    import resource  # Windows has none, and runs the other tests.

    path, link = tmp_path / "old.npy", tmp_path / "link.npy"
    path.write_bytes(b"old")
    path.chmod(0o640)
    link.symlink_to(path.name)
    large, limits = ctx.tensor(np.ones(1000)), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with fails("IO", "link.npy", "limit"):
            ctx.save_tensor(large, str(link), None)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == b"old"
    ctx.save_tensor(large, str(link), None)
    assert link.is_symlink() and np.load(path).sum() == 1000
    assert path.stat().st_mode & 0o777 == 0o640 and len(os.listdir(tmp_path)) == 2


def test_refusals(ctx, tmp_path):
    os.mkfifo(tmp_path / "pipe.npy")
    for status, name in ("NO_FILE", "no/a.npy"), ("IO", "pipe.npy"):
        with fails(status, name):
            load(ctx, tmp_path / name)
        with fails(status, name):
            ctx.save_tensor(SMALL["a"], str(tmp_path / name), None)
    with fails("ARGUMENT", ".safetensors"):
        ctx.save_tensor(SMALL["a"], str(tmp_path / "a.txt"), None)
    with fails("DTYPE", "bf16"):
        ctx.save_tensor(np.ones(1, bfloat16), str(tmp_path / "a.npy"), None)


@pytest.mark.cpu
def test_without_zlib():
    script = "import capi, dicts; dicts.dict_of(capi.Context(), {'a': capi.np.ones(1)})"
    script += f".to_bytes(**{OPTIONS[2]})"
    variables = os.environ | {"RUSHLIGHT_ZLIB": "absent", "PYTHONPATH": f"{ROOT}/tests/support"}
    result = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True)
    assert b"NO_LIBRARY: rush_save_memory: compression needs zlib" in result.stderr


def test_loading_into_a_model(ctx):
    ones = {"w": np.ones(2), "b": np.ones(2), "gone": np.ones(1)}
    model = dict_of(ctx, ones)
    source = {"m.w": np.zeros(3), "m.b": np.zeros(2, np.float16), "m.x": np.ones(1)}
    with fails("KEY", 'missing keys: "gone"', 'unexpected keys: "m.x"', "source [3]", "f16"):
        ctx.dict_copy(model, dict_of(ctx, source), {"prefix": "m."})
    lenient = {"prefix": "m.", "allow_missing": 1, "allow_unexpected": 1, "cast": 1}
    with fails("SHAPE", "m.w"):
        ctx.dict_copy(model, dict_of(ctx, source), lenient)
    with fails("KEY", 'begins with "typo."'):
        ctx.dict_copy(model, dict_of(ctx, source), lenient | {"prefix": "typo."})
    assert_same(model.arrays(), ones)
    del source["m.w"]
    ctx.dict_copy(model, dict_of(ctx, source), lenient)
    ctx.dict_copy(model, dict_of(ctx, {"m.w": model["b"], "m.b": model["w"]}), lenient)
    assert_same(model.arrays(), ones | {"w": np.zeros(2)})


@pytest.mark.parametrize("options", OPTIONS)
def test_failing_allocations(options):
    def round_trip(ctx, a):
        return load(ctx, dict_of(ctx, {"a": a}, {"k": "v"}).to_bytes(**options))["a"]

    (found,) = check_allocation_failures(round_trip, SMALL["a"])
    np.testing.assert_array_equal(found, SMALL["a"])
