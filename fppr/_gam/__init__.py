"""Penalised projection pursuit: a GAM whose smooths may be of fitted projections.

doc/gam.md derives it, with the same symbols. From the call down to the step:

    call, arguments   `ppr_gam`, and its arguments, checked
    stages            what a fit does, in order; `member` is the same for an ensemble
    data/             the rows, merged and standardised, and the columns of each term
    terms/            one class for each kind: its basis, penalty, derivatives, table and panel
    families/         the response's distribution, with its link
    pursuit/          adds ridge terms while the REML score and a leave-one-out test support them
    fit/              penalised IRLS for any list of terms, down to the compiled step
    tuning            the constants that were chosen by trial

From a fit to what is shown:

    records, saving   a finished fit, and its files and pickles
    inference/        covariances, half-samples, standard errors, tests and contrasts
    report/           tables, the summary, figures and diagnostics
    model, update     the public class

Arrays have the rows of the data last. x is (p, n). The linear predictor, eta, is (nlp, n), where
nlp, the number of linear predictors, is 1 except for several classes. beta is all the parameters.
"""
