"""The Rust and Go interfaces only grow. docs/compatibility.md says what to do on a failure."""

import pytest

import cargo
from baselines import check
from consumers import run
from package_interfaces import INTERFACES, go_package, rust_item


@pytest.mark.parametrize("baseline", INTERFACES)
def test_the_interface_is_its_baseline(baseline):
    check(INTERFACES[baseline](), baseline)


FIELD = '<span id="structfield.new"><code>new: u8</code></span><span id="structfield.'


@pytest.mark.parametrize(
    "item, old, new, breaks",
    [
        ("Tensor", ">lstsq</a>", ">least_squares</a>", True),
        ("Tensor", "correction: ", "ddof: ", True),
        ("Context", ">Send</a> for", ">Unpin</a> for", True),
        ("Svd", '<span id="structfield.', FIELD, True),
        ("TopKSvd", '<span id="structfield.', FIELD, False),
    ],
)
def test_a_break_in_rust_is_told_from_an_addition(item, old, new, breaks):
    path = cargo.TARGET / f"doc/rushlight/struct.{item}.html"
    if not path.exists():
        INTERFACES["rust.txt"]()
    page = path.read_text()
    before, after = (set(rust_item(item, text)) for text in (page, page.replace(old, new)))
    assert before != after and bool(before - after) == breaks


def test_a_break_in_go_is_told_from_an_addition():
    text = run("go", "doc", "-all", "./bindings/go")
    before = set(go_package("go", text))
    for old, new, breaks in [
        ("count, axis int", "axis, count int", True),
        ("= C.RUSH_ERR_SHAPE", "= C.RUSH_ERR_INDEX", True),
        ("type Allocator interface {\n", "type Allocator interface {\n\tTrim()\n", True),
        ("type Generator struct {\n", "type Generator struct {\n\tRounds int\n", True),
        ("type SVDOptions struct {\n", "type SVDOptions struct {\n\tSweeps int\n", False),
    ]:
        after = set(go_package("go", text.replace(old, new)))
        assert before != after and bool(before - after) == breaks, new
