"""Compiles kernels several times sooner than plain numba does, by way of numba's private parts.

It is optional: if any of it fails, `modes` turns to `plain`.
"""
