"""The example on R's help page for ppr: the permeability of petroleum rock."""

import math

import fppr

rock = fppr.load_rock()
x = rock[["area", "peri", "shape"]] / [10000, 10000, 1]
y = rock["perm"].map(math.log)  # R's bits; numpy's log can differ in the last one.
print(fppr.ppr(x, y, nterms=2, max_terms=5).summary())
