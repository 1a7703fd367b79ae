"""Each allocation of each public function fails in turn."""

import itertools

import failing_memory as memory
import numpy as np
import pytest
from formulas import Formula
from gradients import gradients

from calls import FUNCTIONS, Call, each_sample, is_output
from capi import Context, RushError, Tensor, ffi, lib
from checks import DEVICE, LONG, SIMULATED, laid_out
from gpu import simulating, simulator_count

FOR_GOOD = 1 << 30
# The pool asks again after a refusal, so it takes two for a failure that later requests outlive.
SPELLS = [1, 2, FOR_GOOD]
TAPE_SPELLS = SPELLS[1:] if LONG else [2]
HOOKED = {
    "disable_cache": 1,
    "allocate": ffi.cast("rush_allocate_fn", memory.ALLOCATE),
    "deallocate": ffi.cast("rush_deallocate_fn", memory.DEALLOCATE),
}
SIMULATOR_KINDS = ["allocations", "pinned", "streams", "events", "handles"]


@pytest.fixture
def dense(ctx):
    """Uploads by way of one context, which spares each trial's own a large staging buffer."""
    uploaded = {}

    def upload(to, array):
        key = array.dtype, array.shape, array.tobytes()
        if key not in uploaded:
            uploaded[key] = ctx.tensor(array)
        return to.transfer(ctx, uploaded[key])

    yield upload
    uploaded.clear()


def awkward(dtype):
    """Uploads as reversed views, and f32 as `dtype`, which most operations must first convert."""

    def upload(ctx, array):
        return laid_out(ctx, array.astype(dtype) if array.dtype == "f4" else array, "reversed")

    return upload


def live():
    device = [simulator_count("live_" + kind) for kind in SIMULATOR_KINDS] if SIMULATED else []
    return memory.live_hooked_bytes.value, memory.live_system_blocks.value, device


def device_requests():
    return simulator_count("allocation_calls") if SIMULATED else 0


def refusals(host_requests, on_device, spells):
    """For each way to run out of memory, its name and a context manager."""
    for allowed, spell in itertools.product(range(host_requests), spells):
        yield f"{spell} host requests after {allowed}", memory.refusing(allowed, spell)
    for allowed, more in itertools.product(range(on_device), ["", "+"]):
        number = f"{allowed + 1}{more}"
        yield f"device request {number}", simulating(fail_allocation=number)


def counted(run):
    """What `run` gives, its requests on the host and on the device, and those past the hook."""
    counters = [lambda: memory.requests.value, device_requests, lambda: memory.bypasses.value]
    before = [read() for read in counters]
    result = run()
    return result, *(read() - start for read, start in zip(counters, before, strict=True))


def tensors_of(call, const):
    """Its real tensor arguments: those that it only reads, or those that it writes."""
    found = []
    for p in call.parameters:
        value = call.values.get(p.name)
        if p.type.startswith("const") == const and not is_output(p):
            found += value if isinstance(value, list) else [value]
    return [t for t in found if is_real(t)]


def is_real(t):
    return isinstance(t, Tensor) and t.handle and t.dtype.kind == "f"


class Trial:
    """A sample call in a fresh context, on a tape that watches its inputs if it is `taped`."""

    def __init__(self, name, number, upload, taped):
        self.call = call = Call(name, number, upload, **HOOKED)
        self.sources = tensors_of(call, const=True) if taped else []
        if self.sources:
            call.ctx.tape_begin()
        for t in self.sources:
            call.ctx.tape_watch(t)

    def outcome(self):
        self.results = self.call.take_outputs()
        return self.call.describe(self.results), self.call.state(), self.call.buffers()

    def backward(self):
        """A function that gives the gradients of the first real result, or why there are none."""
        results = [t for t in self.results + tensors_of(self.call, const=False) if is_real(t)]
        if not self.sources or not results:
            return lambda: None
        ctx, result = self.call.ctx, results[0]
        seed = ctx.tensor(np.ones(result.shape, result.dtype))

        def run():
            try:
                zeros = lib.RUSH_UNCONNECTED_ZEROS
                return gradients(ctx, result, self.sources, seed, keep=1, unconnected=zeros)
            except RushError as error:
                return error.status

        return run

    def gradients(self):
        found = self.backward()()
        return found if isinstance(found, str) else self.call.describe(found)

    def close(self):
        self.sources = self.results = None
        self.call.close()


def is_accepted(name, number, upload, taped=False):
    """Also loads the libraries and kernels that the call needs, which the process then keeps."""
    trial = Trial(name, number, upload, taped)
    status = trial.call.prepare()()
    if status == lib.RUSH_OK:
        trial.outcome()
        trial.gradients()
    message = trial.call.message()
    trial.close()
    return status == lib.RUSH_OK, message


def check_each_failure(name, number, upload, taped=False):
    at_start = live()
    trial = Trial(name, number, upload, taped)
    untouched = trial.call.state()
    writes = bool(tensors_of(trial.call, const=False))
    trial.close()
    trial = Trial(name, number, upload, taped)
    _, on_host, on_device, bypasses = counted(trial.call.prepare())
    expected, expected_gradients = trial.outcome(), trial.gradients()
    trial.close()
    # A module belongs to its GPU, and not to a context.
    assert bypasses == 0 or FUNCTIONS[name].header == "raw_cuda.h", "memory from past the hook"
    if FUNCTIONS[name].returns != "rush_status":
        assert on_host == on_device == 0, "it allocates, but has no status to fail with"

    for way, refusal in refusals(on_host, on_device, TAPE_SPELLS if taped else SPELLS):
        trial = Trial(name, number, upload, taped)
        run = trial.call.prepare()
        with refusal:
            status = run()
        if status != lib.RUSH_OK:
            message = trial.call.message()
            assert status == lib.RUSH_ERR_NO_MEMORY, (way, message)
            assert message.startswith(f"rush_{name}: ") and "out of memory" in message, way
            assert trial.call.left_no_output(), way
            assert trial.call.state() == untouched, way
            assert trial.call.prepare()() == lib.RUSH_OK, (way, trial.call.message())
        assert trial.outcome() == expected, way
        # After a write that met a failure, a gradient may be refused, but is never wrong.
        found = trial.gradients()
        assert found == expected_gradients or (writes and isinstance(found, str)), way
        trial.close()
        assert live() == at_start, way


def check_each_failure_of_the_derivative(name, number, upload):
    at_start = live()
    trial = Trial(name, number, upload, taped=True)
    assert trial.call.prepare()() == lib.RUSH_OK
    trial.outcome()
    expected, run = trial.gradients(), trial.backward()
    _, on_host, on_device, bypasses = counted(lambda: bool(run()))
    assert bypasses == 0
    for way, refusal in refusals(on_host, on_device, TAPE_SPELLS):
        with refusal:
            found = run()
        if found == "NO_MEMORY":
            found = run()
        assert (found if isinstance(found, str) else trial.call.describe(found)) == expected, way
        del found
    run = None
    trial.close()
    assert live() == at_start


READERS = [
    (name, number)
    for name, number in each_sample()
    if any(p.type.startswith("const rush_tensor") for p in FUNCTIONS[name].parameters)
    and FUNCTIONS[name].returns == "rush_status"
]
# These open a tape of their own, or take no tensor that the context's tape watches.
UNTAPED = ["tape_watch", "tape_gradients", "transfer", "svd_accumulator_add"]


@pytest.mark.parametrize("name, number", each_sample())
def test_dense_arguments(dense, name, number):
    accepted, message = is_accepted(name, number, dense)
    assert accepted, message
    check_each_failure(name, number, dense)


@pytest.mark.hardware
@pytest.mark.parametrize("name, number", READERS)
def test_views_of_other_types(name, number):
    uploads = map(awkward, [np.float16, np.float64, np.float32])
    upload = next(upload for upload in uploads if is_accepted(name, number, upload)[0])
    check_each_failure(name, number, upload)


@pytest.mark.parametrize("name, number", [s for s in READERS if s[0] not in UNTAPED])
def test_on_a_tape(dense, name, number):
    accepted, message = is_accepted(name, number, dense, taped=True)
    assert accepted, message
    check_each_failure(name, number, dense, taped=True)
    check_each_failure_of_the_derivative(name, number, dense)


def test_memory_from_past_the_hook_is_seen():
    _, requests, _, bypasses = counted(lambda: Context(DEVICE).release())
    assert bypasses == requests > 0


@pytest.mark.cuda
def test_the_first_use_of_a_kernel(ctx):
    """Which takes memory from the system, since the process keeps what it compiles."""
    formula, x = Formula(ctx, "out = 17 * x - 19"), ctx.tensor(np.float32([1, 2]))
    kept = memory.live_system_blocks.value
    for allowed in itertools.count():
        try:
            with memory.refusing(allowed, FOR_GOOD):
                result = formula(ctx, x)
            break
        except RushError as error:
            assert error.status == "NO_MEMORY" and "out of memory" in error.message
        ctx.memory_trim()
        assert memory.live_system_blocks.value <= kept
    assert allowed > 3 and result.numpy().tolist() == [-2, 15]
