"""Penalised projection pursuit. doc/gam.md derives it, with the same symbols.

Arrays have the rows of the data last: x is (p, n), projections are (m, n), and the linear
predictor is (k, n), where k is 1 except for several classes.
"""
