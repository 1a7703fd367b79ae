"""Memory shared with the real NumPy and PyTorch, training against PyTorch, threads and fork."""

import os
import pickle
import runpy
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import rushlight as rl
import torch


@pytest.mark.parametrize(
    "inward", [rl.asarray, rl.from_dlpack, lambda a: rl.from_dlpack(torch.from_numpy(a))]
)
@pytest.mark.parametrize("outward", [np.asarray, np.from_dlpack, torch.from_dlpack])
def test_memory_is_shared_and_lives_as_long_as_its_last_user(inward, outward):
    owner = np.zeros((3, 4))
    alive, users = weakref.ref(owner), [outward(inward(owner.T[::2]))]
    users[0][1, 0] = 7
    assert owner[0, 2] == 7
    del owner
    assert alive() is not None
    with ThreadPoolExecutor(1) as pool:
        pool.submit(users.clear).result()
    assert alive() is None


def test_read_only_memory_stays_so():
    x = rl.asarray(b"ab")
    assert not np.from_dlpack(x).flags.writeable
    with pytest.raises(rl.ReadOnlyError):
        x[0] = 1


def test_a_training_step_matches_pytorch():
    def loss(nn, x, w, y):
        pooled = nn.max_pool2d(nn.gelu(nn.conv2d(x, w, stride=(1, 2), padding=1)), 2)
        return nn.cross_entropy(pooled.reshape(2, -1), y)

    x, w, y = theirs = torch.randn(2, 1, 6, 6), torch.randn(3, 1, 3, 3), torch.tensor([1, 4])
    ours = [rl.from_dlpack(t, copy=True) for t in theirs]
    with rl.Tape(ours[1]) as tape:
        gradients = tape.gradients(loss(rl.nn, *ours), ours[1:2])
    rl.optim.SGD(ours[1:2], 0.5, momentum=0.9).step(gradients)
    loss(torch.nn.functional, x, w.requires_grad_(), y).backward()
    torch.optim.SGD([w], 0.5, momentum=0.9).step()
    torch.testing.assert_close(torch.from_dlpack(ours[1]), w)


@pytest.mark.parametrize(
    "name, options", [("SGD", {"momentum": 0.9, "dampening": 0.5}), ("Adam", {}), ("AdamW", {})]
)
def test_each_parameter_counts_its_own_steps(name, options):
    theirs = [torch.ones(2, dtype=torch.float64) for _ in range(3)]
    reference = getattr(torch.optim, name)(theirs, 0.1, **options)
    optimizer = getattr(rl.optim, name)([rl.ones(2) for _ in theirs], 0.1, **options)
    for step, given in enumerate(["100", "100", "000", "110", "011", "111"], 1):
        for p, flag in zip(theirs, given, strict=True):
            p.grad = p * step if flag == "1" else None
        optimizer.step([None if p.grad is None else rl.asarray(p.grad) for p in theirs])
        reference.step()
        optimizer = pickle.loads(pickle.dumps(optimizer))
    assert optimizer.steps == [4, 3, 2]
    torch.testing.assert_close([torch.from_dlpack(p) for p in optimizer.params], theirs)


@pytest.mark.parametrize("container", [dict, lambda model: list(model.values())])
def test_tied_weights_take_one_step_by_their_whole_gradient(container):
    def loss(e, h, b):
        return (e * e + 3 * h * b).sum()

    w, b = theirs = [torch.tensor(v, dtype=torch.float64) for v in ([1, 2], [3, 4])]
    tied, bias = (rl.from_dlpack(t, copy=True) for t in theirs)
    model = container({"e": tied, "h": tied, "b": bias})
    with rl.Tape(tied, bias) as tape:
        gradients = tape.gradients(loss(tied, tied, bias), model)
    rl.optim.SGD(model, 0.1).step(gradients)
    loss(w.requires_grad_(), w, b.requires_grad_()).backward()
    torch.optim.SGD(theirs, 0.1).step()
    torch.testing.assert_close([torch.from_dlpack(tied), torch.from_dlpack(bias)], theirs)


@pytest.mark.parametrize("options", [{}, {"atol": 1e-10}, {"atol": 1e-10, "rtol": 1e-3}])
def test_an_absolute_cutoff_replaces_the_default_relative_one(options):
    a = torch.diag(torch.tensor([1, 1e-8]))
    ours, inverse = rl.asarray(a), torch.linalg.pinv(a, **options)
    fit = rl.linalg.lstsq(ours, rl.eye(2, dtype=rl.float32), **options)
    rank = torch.linalg.matrix_rank(a, **options).item()
    assert rl.linalg.matrix_rank(ours, **options) == fit.rank == rank
    for found in rl.linalg.pinv(ours, **options), fit.solution:
        torch.testing.assert_close(torch.from_dlpack(found), inverse)


@pytest.mark.timeout(60)
def test_threads_get_their_own_messages_and_leak_nothing_even_across_a_fork():
    ctx = rl.Context()
    references = sys.getrefcount(ctx)

    def work(size):
        for _ in range(200):
            x = rl.ones(size, device=ctx)
            x.__dlpack__()
            with pytest.raises(rl.ShapeError, match=rf"\[{size}\]"):
                x + x[:2]

    with ThreadPoolExecutor(3) as pool:
        results = pool.map(work, [3, 4, 5])
        if (child := os.fork()) == 0:
            os._exit(int(rl.ones(7, device=ctx).sum()))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
        list(results)
    assert (ctx.memory_stats()["live_tensors"], sys.getrefcount(ctx)) == (0, references)


def test_the_example(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", os.environ["RUSHLIGHT_BUILD"] + "/examples/d_sigmoid.so"])
    runpy.run_path(Path(__file__).parents[2] / "bindings/python/examples/torch_tensors.py")
    errors = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert len(errors) == 2 and max(errors) < 1e-12


@pytest.mark.parametrize(
    "code",
    [
        "nn.linear(x, x[0, 0], x[0, 0, 0])",
        "nn.log_softmax(nn.relu(x), 1)",
        "nn.layer_norm(x, (4, 4), x[0, 0])",
        "nn.batch_norm(x, None, None, training=True)",
        "nn.avg_pool2d(x, 3, 2, 1, True, False)",
        "nn.adaptive_avg_pool2d(x, (1, 3))",
        "nn.adaptive_avg_pool2d(x, (None, 3))",
        "nn.softmax(x, dim=-2)",
        "[nn.relu(x, True), x][1]",
        "[nn.dropout(x, 1.0, True, True), x][1]",
        "nn.embedding(y, x[0, 0], 1)",
        "nn.nll_loss(x[:, 0, 0], y, ignore_index=1)",
        "nn.mse_loss(x[0], x[1], reduction='sum')",
        "nn.dropout(x, 1.0)",
    ],
)
def test_layers_take_pytorchs_arguments(code):
    theirs = {"x": torch.randn(2, 3, 4, 4), "y": torch.tensor([1, 3])}
    ours = eval(
        code, {"nn": rl.nn} | {name: rl.asarray(t, copy=True) for name, t in theirs.items()}
    )
    expected = eval(code, {"nn": torch.nn.functional} | theirs)
    torch.testing.assert_close(torch.from_dlpack(ours), expected)


@pytest.mark.parametrize("name", ["Adam", "AdamW"])
def test_adam(name):
    w = torch.randn(5)
    w.grad, ours = torch.randn(5), rl.asarray(w, copy=True)
    getattr(rl.optim, name)([ours], 0.1, weight_decay=0.3).step([rl.asarray(w.grad)])
    getattr(torch.optim, name)([w], 0.1, weight_decay=0.3).step()
    torch.testing.assert_close(torch.from_dlpack(ours), w)


def test_exiting_with_shared_memory_and_busy_threads():
    program = """if True:
        import threading, rushlight as rl
        x = rl.asarray(bytearray(99)); capsule = x.__dlpack__(); view = memoryview(x)
        def spin():
            while True: rl.custom_function(rl.square, None)(x)
        for _ in range(3): threading.Thread(target=spin, daemon=True).start()
        for _ in range(99): x + x
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_call_releases_the_gil():
    x, ticks, done = rl.ones((300, 300)), [], threading.Event()

    def tick():
        while not done.wait(0.0001):
            ticks.append(1)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    # With this interval, the other thread runs only when this one lets it.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        assert any((x @ x, ticks)[1] for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        done.set()
        thread.join()
