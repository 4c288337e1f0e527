# Fits the models that ppr_gam's named parts are compared with.

# The complete rows of a data set, with each factor as its labels and its levels.
peer_data <- function(data) {
  d <- na.omit(as.data.frame(eval(str2lang(data))))
  lapply(d, function(column) {
    if (!is.factor(column)) return(as.numeric(column))
    list(labels = as.character(column), levels = levels(column), ordered = is.ordered(column))
  })
}

fit_peer <- function(data, call) {
  suppressMessages(library(mgcv))
  d <- na.omit(as.data.frame(eval(str2lang(data))))
  fit <- eval(str2lang(call))
  if (inherits(fit, "lme")) return(of_lme(fit))
  if (inherits(fit, "merMod")) return(of_mixed(fit))
  if (inherits(fit, "gam")) of_gam(fit) else of_glm(fit, d)
}

of_table <- function(table) {
  list(names = rownames(table), estimate = table[, 1], se = table[, 2], p = table[, ncol(table)])
}

of_glm <- function(fit, d) {
  tests <- if (inherits(fit, "glm")) NULL else tests_of_dropping(fit, d)
  c(of_table(coef(summary(fit))), list(
    hc3 = sqrt(diag(sandwich::vcovHC(fit, "HC3"))), theta = fit$theta, aic = AIC(fit),
    terms = colnames(tests), f = tests["F", ], f_p = tests["Pr(>F)", ]
  ))
}

# A column for each term, dropped together with the interactions that contain it.
tests_of_dropping <- function(fit, d) {
  labels <- attr(terms(fit), "term.labels")
  inside <- attr(terms(fit), "factors") > 0
  sapply(labels, function(label) {
    containing <- labels[colSums(inside[inside[, label], , drop = FALSE]) == sum(inside[, label])]
    smaller <- update(fit, paste(c(". ~ .", containing), collapse = " - "), data = d)
    unlist(anova(smaller, fit)[2, c("F", "Pr(>F)")])
  })
}

of_gam <- function(fit) {
  predicted <- predict(fit, se.fit = TRUE)
  extra <- if (is.null(fit$family$getTheta)) NULL else fit$family$getTheta(TRUE)
  c(of_table(summary(fit)$p.table),
    list(eta = predicted$fit, eta_se = predicted$se.fit, extra = extra))
}

of_lme <- function(fit) {
  effects <- nlme::ranef(fit)
  c(of_table(summary(fit)$tTable), list(
    sd = sqrt(nlme::getVarCov(fit)[1]), levels = rownames(effects), effects = effects[[1]]
  ))
}
