"""Seeded random programs, against NumPy."""

from device_suite import *  # noqa: F403
