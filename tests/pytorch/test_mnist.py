"""The mnist and mnist_infer examples, run as a user would, against the same networks in PyTorch."""

import gzip
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional as F

from capi import ROOT
from checks import DEVICE, SIMULATED
from lua import FOLDER, each_lua, run_lua
from programs import idx_bytes, run

FASHION = Path(os.environ.get("RUSHLIGHT_TEST_FASHION", "/usr/share/datasets/fashion-mnist"))
# The simulator takes seconds for a whole batch, so it gets a few steps on one short batch.
TRAINED, TESTED, STEPS = (3, 2, 3) if SIMULATED else (20 * 64, 500, 20)
each_net = pytest.mark.parametrize("net", ["small", "large"])
# Its spinning threads take many times longer while other tests share the cores.
torch.set_num_threads(1)


class Net(nn.Module):
    """Without dropout, under which ReLU and max-pooling commute, the two differ only in size."""

    def __init__(self, net):
        super().__init__()
        first, second, hidden = {"large": (20, 50, 500), "small": (10, 20, 50)}[net]
        torch.manual_seed(1)
        self.conv1, self.conv2 = nn.Conv2d(1, first, 5), nn.Conv2d(first, second, 5)
        self.fc1, self.fc2 = nn.Linear(16 * second, hidden), nn.Linear(hidden, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        return F.log_softmax(self.fc2(F.relu(self.fc1(x.flatten(1)))), 1)


@pytest.fixture(scope="module")
def arrays():
    """The start of Fashion-MNIST, by the name of each file."""
    found = {}
    for part, count in ("train", TRAINED), ("t10k", TESTED):
        for name, shape in ("images-idx3", (count, 28, 28)), ("labels-idx1", (count,)):
            with gzip.open(FASHION / f"{part}-{name}-ubyte.gz") as file:
                file.read(4 + 4 * len(shape))
                values = np.frombuffer(file.read(np.prod(shape)), np.uint8)
            found[f"{part}-{name}-ubyte"] = values.reshape(shape)
    return found


@pytest.fixture
def data(tmp_path, arrays):
    """A folder with one file under each kind of name that the data sets come with."""
    folder = tmp_path / "my data"
    (folder / "raw").mkdir(parents=True)
    images, labels, test_images, test_labels = map(idx_bytes, arrays.values())
    (folder / "train-images-idx3-ubyte").write_bytes(images)
    (folder / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))
    (folder / "t10k-images-idx3-ubyte").mkdir()
    (folder / "t10k-images.idx3-ubyte").write_bytes(test_images)
    (folder / "raw/t10k-labels-idx1-ubyte").write_bytes(test_labels)
    return folder


def train(data, *arguments, status=0):
    return run("mnist", "--device", DEVICE, "--data", data, *map(str, arguments), status=status)


def infer(*arguments):
    return scores_in(run("mnist_infer", "--device", DEVICE, *arguments))


def scores_in(printed):
    rows = re.findall(r"^class (\d):(.*)$", printed, re.M)
    scores = np.array([row.split() for _, row in rows], float)
    assert [int(best) for best, _ in rows] == scores.argmax(1).tolist()
    return scores


def as_input(pixels, mean, deviation):
    return torch.tensor((pixels[:, None] / 255 - mean) / deviation, dtype=torch.float32)


@each_net
def test_training_follows_pytorch(tmp_path, data, arrays, net):
    model, saved = Net(net), tmp_path / {"small": "end.pt", "large": "end.safetensors"}[net]
    torch.save(model.state_dict(), tmp_path / "start.pt")
    options = ["--no-dropout", "--no-shuffle", "--print-losses", "--epochs", 99, "--steps", STEPS]
    printed = train(data, "--net", net, "--load", tmp_path / "start.pt", "--save", saved, *options)

    pixels, labels, test_pixels, test_labels = arrays.values()
    statistics = pixels.mean() / 255, pixels.std() / 255
    images, targets = as_input(pixels, *statistics), torch.tensor(labels, dtype=torch.int64)
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.5), []
    batches = list(zip(images.split(64), targets.split(64), strict=True))
    for x, target in (batches * STEPS)[:STEPS]:
        optimizer.zero_grad()
        loss = F.nll_loss(model(x), target)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert_allclose(np.array(re.findall(r"loss (\S+)", printed), float), losses, 0, 1e-4)

    ours = Net(net)
    ours.load_state_dict((torch.load if net == "small" else safetensors.torch.load_file)(saved))
    torch.testing.assert_close(ours.state_dict(), model.state_dict(), rtol=0, atol=1e-4)
    scores = ours(as_input(test_pixels, *statistics)).detach().numpy()
    summary = json.loads(printed.splitlines()[-1])
    expected = np.mean(scores.argmax(1) == test_labels)
    assert summary["test_accuracy"] == pytest.approx(expected, abs=0.0021)
    assert summary["steps"] == STEPS and summary["ms_per_step"] > 0
    if net == "large":  # Its file has the statistics too.
        assert_allclose(infer(saved, data / "t10k-images.idx3-ubyte"), scores, 0, 1e-4)


@pytest.mark.hardware
@pytest.mark.parametrize("net, steps, least", [("small", 400, 0.65), ("large", 150, 0.65)])
def test_it_learns_fashion_mnist(net, steps, least):
    printed = train(FASHION, "--net", net, "--steps", steps)
    assert (
        "60000 to train on and 10000 to test on, with mean 0.2860 and deviation 0.3530" in printed
    )
    assert json.loads(printed.splitlines()[-1])["test_accuracy"] > least


@pytest.mark.hardware
def test_the_seed_decides_a_run_and_dropout_changes_it(data):
    def losses(*options):
        printed = train(data, "--net", "small", "--steps", 2, "--print-losses", *options)
        return np.array(re.findall(r"loss (\S+)", printed), float)

    first = losses("--seed", 0)
    assert_allclose(losses("--seed", 0), first, 0, 1e-5)
    for other in losses("--seed", 5), losses("--seed", 0, "--no-dropout"):
        assert abs(other - first).max() > 1e-4


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    library = tmp_path_factory.mktemp("counter") / "libcounter.so"
    source = ROOT / "tests/support/count_allocations.c"
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", source, "-o", library, "-ldl"]
    subprocess.run(command, check=True)
    return library


def counts(monkeypatch, counter, data, *arguments):
    with monkeypatch.context() as changed:
        changed.setenv("LD_PRELOAD", str(counter))
        printed = train(data, "--print-losses", *arguments)
    return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", printed)}


@pytest.mark.cpu
@each_net
def test_a_warm_step_does_not_call_the_allocator(monkeypatch, counter, data, net):
    few, many = (counts(monkeypatch, counter, data, "--net", net, "--steps", n) for n in (3, 20))
    assert many["system_calls"] == few["system_calls"] > 50


@pytest.mark.simulator
def test_a_warm_step_waits_only_to_read_its_loss(monkeypatch, counter, data):
    few, many = (
        counts(monkeypatch, counter, data, "--net", "small", "--epochs", n) for n in (2, 4)
    )
    assert many["allocation_calls"] == few["allocation_calls"] > 10
    # An epoch is one step here. The program reads its loss, the clock twice, and the test's score.
    assert many["host_waits"] == few["host_waits"] + 2 * 4


@each_net
def test_inference_gives_pytorchs_scores(tmp_path, arrays, net):
    model, pixels = Net(net), arrays["t10k-images-idx3-ubyte"][:70]
    with torch.no_grad():
        model.fc2.weight *= 30  # So that the scores are far apart.
        images = as_input(pixels, 0.1307, 0.3081)
        expected = model(images).numpy()
    torch.save(model.state_dict(), tmp_path / "net.pt")
    safetensors.torch.save_file(model.state_dict(), tmp_path / "net.safetensors")
    np.save(tmp_path / "pixels.npy", pixels)
    np.save(tmp_path / "one.npy", images[0, 0].double())
    assert_allclose(infer(tmp_path / "net.pt", tmp_path / "pixels.npy"), expected, 0, 1e-4)
    assert_allclose(
        infer(tmp_path / "net.safetensors", tmp_path / "one.npy"), expected[:1], 0, 1e-4
    )


@pytest.mark.cpu
@each_net
@each_lua
def test_the_lua_example_gives_pytorchs_scores(tmp_path, arrays, net, lua):
    model, pixels = Net(net), arrays["t10k-images-idx3-ubyte"][:70]
    with torch.no_grad():
        model.fc2.weight *= 30
        expected = model(as_input(pixels, 0.1307, 0.3081)).numpy()
    torch.save(model.state_dict(), tmp_path / "net.pt")
    np.save(tmp_path / "pixels.npy", pixels)
    printed = run_lua(lua, FOLDER / "examples/mnist.lua", "net.pt", "pixels.npy", folder=tmp_path)
    assert_allclose(scores_in(printed), expected, 0, 1e-4)


@pytest.mark.cpu
def test_bad_input_is_named(tmp_path, data, arrays):
    weights, images = tmp_path / "net.pt", data / "t10k-images.idx3-ubyte"
    state = Net("small").state_dict()
    torch.save(state, weights)
    torch.save({name: t for name, t in state.items() if name != "fc2.bias"}, tmp_path / "part.pt")
    np.save(tmp_path / "wide.npy", np.zeros((28, 29)))
    for cause, *arguments in [
        ("fc2.bias", tmp_path / "part.pt", images),
        ("absent.pt", tmp_path / "absent.pt", images),
        ("[28, 28]", weights, tmp_path / "wide.npy"),
        ("unzip", weights, FASHION / "t10k-images-idx3-ubyte.gz"),
        ("must be a number", "--mean", "0,3", weights, images),
        ("usage", weights),
    ]:
        assert cause in run("mnist_infer", *arguments, status=1)

    assert "large or small" in train(data, "--net", "huge", status=1)
    assert "--epochs" in train(data, "--epochs", 0, status=1)
    assert "the large network" in train(data, "--net", "large", "--load", weights, status=1)
    assert "cannot save" in train(data, "--save", tmp_path / "absent/net.pt", status=1)
    assert "no train-images-idx3-ubyte" in train(tmp_path, status=1)
    labels = arrays["train-labels-idx1-ubyte"]
    for cause, bad in ("one byte for each", labels[1:]), ("label 10", labels + 1):
        (data / "train-labels-idx1-ubyte").write_bytes(idx_bytes(bad))
        assert cause in train(data, status=1)
