"""Penalised projection pursuit. doc/gam.md derives it, with the same symbols.

From the call down to the step:

    call, reading   the arguments, checked, with `weights`
    fit             the stages of a fit, in order
    sample          the rows, merged and standardised
    blueprint       the parts that the formula names, before any fitting, with their `lines`
    search/         adds ridge terms while the data support them, or one for each column
    solver/         fits any list of parts to any family
    parts/          what is fitted: a summand of the linear predictor, with its prior
    families/       the response's distribution, with its link
    posterior       the finished fit, in the user's units, with `sandwich` for robust errors
    components      how well the variances of random intercepts are known
    unshrunk        refits with less penalty, which show what shrinking may hide
    halves          the same search on halves of the rows
    statistics      what tables and the summary need of the rows

From a fit to what is shown:

    stored/         the records that files and pickles hold
    quantities      functions of a fit, with their derivatives
    uncertainty     the variance of any such function
    model           the public class, with `tables`, `anova`, `contrast`, `effects`, `curves`,
                    `summary` and `views`

Arrays have the rows of the data last: x is (p, n), and the linear predictor eta is (k, n), where k
is 1 except for several classes.
"""
