"""How well a fit is known.

posterior             the finished fit in the user's units, with a `covariance` and any
                      `variance_components`
shrinkage             refits with less of a penalty, which show what shrinking may hide
half_samples          the whole search on halves of the rows, which shows how far it can move
quantities            functions of a fit, with their derivatives
variances             those of any quantity, by a fit's own covariance
standard_errors       the same, allowing for the search and for shrinkage
anova, contrast       tests, and comparisons of averages
rows, indices         the rows that are asked about, with warnings of `extrapolation`
"""
