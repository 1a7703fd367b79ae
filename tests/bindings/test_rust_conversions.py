"""The Rust crate with faer, nalgebra and ndarray, which take long to compile."""

from cargo import run_tests
from checks import DEVICE

FEATURES = "--features=faer,nalgebra,ndarray"


def test_suite():
    run_tests(FEATURES, "--test=suite")


if DEVICE == "cpu":

    def test_doctests():
        run_tests(FEATURES, "--doc")
