"""Files that torch.save writes, and that torch.load reads."""

import argparse
import enum
import io
import pickle
import zipfile

import numpy as np
import pytest
import safetensors.torch
import torch
from dicts import assert_same, dict_of, load

from capi import bfloat16, lib
from checks import ALL, fails

containers = pytest.mark.parametrize("zipped", [True, False])


def saved(value, zipped=True, protocol=2):
    file = io.BytesIO()
    torch.save(value, file, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
    return file.getvalue()


def as_arrays(tensors):
    def convert(t):
        t = t.detach().resolve_conj().resolve_neg()
        return (
            t.view(torch.int16).numpy().view(bfloat16) if t.dtype == torch.bfloat16 else t.numpy()
        )

    return {name: convert(t) for name, t in tensors.items()}


def rezipped(data, change):
    source, file = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return file.getvalue()


@containers
@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_training_checkpoint(ctx, zipped, protocol):
    model = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))
    moments = {"exp_avg": torch.rand(2, 3), "step": torch.tensor(1.0)}
    args = argparse.Namespace(lr=0.5, name="é", device=torch.device("cpu"), none=None)
    args.parent = args
    table = np.asfortranarray(np.arange(200.0, 206).reshape(2, 3))
    checkpoint = {
        "model": model.state_dict(),
        "optimizer": {"state": {0: moments}, "param_groups": [{"betas": (0.9, 1), "on": True}]},
        "epoch": -(1 << 40),
        "loss": np.float32(0.25),
        "table": table,
        "args": args,
        "seed": 2**64 - 1,
        "criterion": torch.nn.MSELoss(),
    }
    tensors = {f"model.{name}": t for name, t in model.state_dict().items()}
    tensors |= {f"optimizer.state.0.{name}": t for name, t in moments.items()}
    numbers = {"optimizer.param_groups.0.betas": [0.9, 1], "optimizer.param_groups.0.on": True}
    numbers |= {"epoch": -(1 << 40), "loss": np.float32(0.25), "table": table, "args.lr": 0.5}
    loaded = load(ctx, saved(checkpoint, zipped, protocol))
    assert_same(loaded.arrays(), as_arrays(tensors) | {k: np.array(v) for k, v in numbers.items()})
    assert loaded.metadata() == {"args.name": "é", "args.device": "cpu", "seed": hex(2**64 - 1)}


class Split(enum.StrEnum):
    TRAIN = "train"


@pytest.mark.parametrize("protocol", [2, 4])
def test_keys_that_stand_for_strings_and_integers(ctx, protocol):
    keys = [np.int64(2), np.int8(-3), np.uint16(65535), np.int64(-(2**63)), np.False_]
    keys += [*np.unique(["chat", "é猫🐈"]), Split.TRAIN, np.float32(0.5), np.uint64(2**63)]
    names = ["2", "-3", "65535", str(-(2**63)), "0", "chat", "é猫🐈", "train", "#8", "#9"]
    loaded = load(ctx, saved({key: i for i, key in enumerate(keys)}, protocol=protocol))
    assert_same(loaded.arrays(), {name: np.array(i) for i, name in enumerate(names)})


@containers
def test_views_and_types(ctx, zipped):
    base, z = torch.arange(24.0).reshape(4, 6), torch.randn(3, dtype=torch.complex64)
    tensors = {"base": base, "part": base.T[1::2, 1:], "wide": base[1].expand(2, 6), "z": z}
    tensors |= {"conj": z.conj(), "neg": z.clone().conj().imag, "empty": base[:0]}
    tensors |= {"parameter": torch.nn.Parameter(base + 1), "tagged": base + 2}
    tensors["tagged"].note = 1
    tensors |= {np.dtype(t).name: base.to(getattr(torch, np.dtype(t).name), copy=True) for t in ALL}
    loaded = load(ctx, saved(tensors, zipped))
    assert_same(loaded.arrays(), as_arrays(tensors))
    assert lib.rush_tensor_is_read_only(loaded["wide"].handle)
    ctx.fill(loaded["base"], 7)
    assert (loaded["part"].numpy() == 7).all()


def test_a_bare_tensor_from_a_big_endian_machine_with_a_gpu(ctx):
    def change(name, data):
        if name.endswith("data/0"):
            return np.frombuffer(data, "f4").byteswap().tobytes()
        return data.replace(b"little", b"big").replace(b"\3\0\0\0cpu", b"\6\0\0\0cuda:1")

    t = torch.randn(5, dtype=torch.complex64)
    assert_same(load(ctx, rezipped(saved(t), change)).arrays(), {"": t.numpy()})


def test_pytorch_reads_what_we_write(ctx, tmp_path):
    arrays = {np.dtype(t).name: np.arange(6).reshape(2, 3).astype(t) for t in ALL}
    arrays |= {"é": np.array(1.5), "empty": np.zeros((2, 0, 3))}
    ctx.save(dict_of(ctx, arrays), str(tmp_path / "a.pt"), None)
    assert_same(as_arrays(torch.load(tmp_path / "a.pt", weights_only=True, mmap=True)), arrays)
    half = {"h": torch.rand(3).bfloat16()}
    again = safetensors.torch.load(load(ctx, safetensors.torch.save(half)).to_bytes())
    assert_same(as_arrays(again), as_arrays(half))


@containers
def test_advice(ctx, zipped):
    model = torch.nn.Linear(2, 2)
    for value in model, {"net": model}:
        with fails("FORMAT", "whole pickled model", "state_dict()"):
            load(ctx, saved(value, zipped))
    with fails("UNSUPPORTED", "sparse"):
        load(ctx, saved({"s": torch.eye(2).to_sparse()}, zipped))
    with fails("UNSUPPORTED", "UninitializedParameter"):
        load(ctx, saved(torch.nn.LazyLinear(2).state_dict(), zipped))
    with fails("UNSUPPORTED", "numpy.ma"):
        load(ctx, saved({"m": np.ma.array([1.0, 2], mask=[0, 1])}, zipped))
    with fails("FORMAT", "plain Python pickle"):
        load(ctx, pickle.dumps({"a": 1}))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_torchscript(ctx):
    # Recent versions no longer export this as torch.jit.trace.
    program = torch.jit._trace.trace(torch.nn.Linear(2, 2), torch.ones(2))
    with fails("FORMAT", "TorchScript", "state_dict()"):
        load(ctx, program.save_to_buffer())


def test_nothing_is_executed(ctx, tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    assert list(load(ctx, saved({"x": Writes(), "t": torch.ones(1)})).arrays()) == ["t"]
    assert not list(tmp_path.iterdir())


def test_structures_out_of_proportion(ctx):
    doubled, deep = [None], [None]
    for _ in range(60):
        doubled = [doubled, doubled]
    for _ in range(250):
        deep = [deep]
    with fails("FORMAT", "proportion"):
        load(ctx, saved(doubled))
    with fails("UNSUPPORTED", "nested"):
        load(ctx, saved(deep))
    with fails("FORMAT", "damaged"):
        load(ctx, b"\x80\2Nr\xff\xff\xff\x7f.")
    with fails("FORMAT", "outside its storage"):
        load(ctx, saved(torch.ones(9)[:7], False).replace(b"K\x07\x85", b"K\x0a\x85"))


@containers
def test_every_truncation(ctx, zipped):
    data = saved({"w": torch.ones(3), "epoch": 1}, zipped)
    for length in range(len(data)):
        with fails("FORMAT"):
            load(ctx, data[:length])
