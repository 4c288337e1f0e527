"""The step, compiled. It runs without the interpreter's lock, and allocates nothing.

step              what Python calls
workspace         the arrays
rows              the terms at a block of rows, and the linear predictor
cross_products    J'WJ and the gradient, with `spline_products`
ridge_penalties   what a fitted direction adds to the Hessian
cholesky          the Hessian's factor, with absorbed levels eliminated
smoothing         the update of Fellner and Schall
matrices          BLAS and LAPACK; `vectors` has the plainest loops
"""
