"""What the tests and the benchmarks share: a live R, simulated data, and one run of each study."""
