"""How kernels are compiled. No other folder imports numba or llvmlite."""
