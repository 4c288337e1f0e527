# Fits the peers of gam_designs.py.

fit_design <- function(columns, call) {
  d <- data.frame(columns, stringsAsFactors = TRUE)
  doubts <- 0
  note <- function(condition) {
    doubts <<- doubts + 1
    tryInvokeRestart("muffleWarning")
  }
  fit <- withCallingHandlers(suppressMessages(eval(str2lang(call))), warning = note)
  found <- if (inherits(fit, c("lme", "merMod"))) of_mixed(fit) else
    if (inherits(fit, "gam")) of_gam(fit) else of_unpenalised(fit, d)
  c(found, list(doubts = doubts))
}

of_unpenalised <- function(fit, d) {
  errors <- function(covariance) suppressWarnings(sqrt(diag(covariance)))
  c(of_table(coef(summary(fit))), list(
    fitted = fitted(fit), aic = AIC(fit), leverage = max(hatvalues(fit)),
    hc3 = errors(sandwich::vcovHC(fit, "HC3")),
    f = if (inherits(fit, "glm")) NULL else tests_of_dropping(fit, d)["F", ],
    jackknife = if (inherits(fit, "glm")) NULL else jackknife_errors(fit, d)
  ))
}

# By refitting without each group.
jackknife_errors <- function(fit, d) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  w <- if (is.null(weights(fit))) rep(1, nrow(d)) else weights(fit)
  moves <- sapply(levels(d$g), function(group) {
    kept <- d$g != group
    coef(lm.wfit(x[kept, , drop = FALSE], residuals(fit)[kept], w[kept]))
  })
  sqrt(rowSums(matrix(moves, ncol(x))^2))
}

of_mixed <- function(fit) {
  is_lme <- inherits(fit, "lme")
  table <- if (is_lme) summary(fit)$tTable else coef(summary(fit))
  sd <- if (is_lme) sqrt(nlme::getVarCov(fit)[1]) else attr(lme4::VarCorr(fit)$g, "stddev")
  c(of_table(table), list(sd = sd))
}
