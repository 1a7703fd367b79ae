"""The Go package's tests and examples, on the device under test."""

import re

from consumers import GO_LINKS, run

EXAMPLES = ["kabsch", "mnist", "regression"]


def test_suite():
    """One build has both the race detector and the strict pointer check. tools/lint runs vet."""
    flags = ["-race", "-vet=off", "-count=1"]
    printed = run("go", "test", *flags, "./bindings/go/...", GOEXPERIMENT="cgocheck2", **GO_LINKS)
    passed = set(re.findall(r"^ok\s+rushlight/bindings/(\S+)\s+[\d.]+s$", printed, re.M))
    tested = {"go", "go/matconv", "go/nn", *(f"go/examples/{name}" for name in EXAMPLES)}
    assert passed >= tested, printed
