"""The Go package's tests and examples, on the device under test."""

import re

from consumers import GO_LINKS, run


def passing(*patterns):
    """One build has both the race detector and the strict pointer check. tools/lint runs vet."""
    flags = ["-race", "-vet=off", "-count=1"]
    printed = run("go", "test", *flags, *patterns, GOEXPERIMENT="cgocheck2", **GO_LINKS)
    return set(re.findall(r"^ok\s+rushlight/bindings/(\S+)\s+[\d.]+s$", printed, re.M))


def test_packages():
    listed = run("go", "list", "./bindings/go/...", **GO_LINKS).split()
    packages = [name for name in listed if "/examples/" not in name]
    assert passing(*packages) >= {"go", "go/matconv", "go/nn"}


def test_examples():
    examples = {f"go/examples/{name}" for name in ("kabsch", "mnist", "regression")}
    assert passing("./bindings/go/examples/...") >= examples
