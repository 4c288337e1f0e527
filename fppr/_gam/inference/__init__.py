"""How well a fit is known.

posterior             the finished fit in the user's units, with a `covariance` and any
                      `variance_components`
shrinkage             refits with less of a penalty, which show what shrinking may hide
half_samples          the whole search on halves of the rows, which shows how far it can move
quantities            functions of a fit, with their derivatives
standard_errors       those of any quantity, from all of the above
anova, contrast       tests, and comparisons of averages
rows, indices         the rows that are asked about, with warnings of `extrapolation`
"""
