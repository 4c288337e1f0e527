"""Fits a given list of terms to a family, without knowing which kinds they are.

setup           what is settled before any fitting, with `linear_columns`
irls            penalised IRLS: steps, and updates of the smoothing parameters, until they settle
solver          each of those, on the flat `compiled.workspace` that `flatten` makes of the terms
reml            the REML score, and what makes the updates exact
result          a model, and what a fit says of it
marginal        the refit with a random intercept integrated out, by `quadrature`
leave_one_out   how a fit would move without each row or group
"""
