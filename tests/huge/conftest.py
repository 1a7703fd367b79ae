"""Counts, positions and strides past 2^31."""

from device_suite import *  # noqa: F403
