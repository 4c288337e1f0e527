"""Measurements. Each is run as ``python -m benchmarks.NAME``, from the root of a clone."""
