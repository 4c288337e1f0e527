# The R side of the comparisons. Each function takes plain values and returns a named list.

library(splines)

components <- function(fit) {
  list(alpha = fit$alpha, beta = fit$beta, gof = fit$gof, gofn = fit$gofn, edf = fit$edf,
       yb = fit$yb, ys = fit$ys, fitted = fit$fitted.values)
}

fit_ppr <- function(x, y, options, new = NULL) {
  fit <- do.call(ppr, c(list(x, y), r_names(options)))
  # With optlevel = 0 and terms to spare, R's predict reads outside its arrays.
  can_predict <- !is.null(new) && !(identical(options$optlevel, 0) && fit$ml > fit$mu)
  c(components(fit), if (can_predict) list(predicted = predict(fit, new)))
}

# R prints a complaint when a spline has no fit, and goes on with NaN or with stale memory.
fit_ppr_if_defined <- function(...) {
  printed <- capture.output(messages <- capture.output(fit <- fit_ppr(...), type = "message"))
  if (length(c(printed, messages)) == 0 && !anyNA(fit$edf)) fit
}

fit_scaled <- function(x, y, options, new) {
  x <- scale(x)
  fit_ppr(x, y, options, scale(new, attr(x, "scaled:center"), attr(x, "scaled:scale")))
}

evaluate_on <- function(expression, data, options) list(value = eval(str2lang(expression), data))

fit_supsmu <- function(x, y, options) {
  suppressWarnings(do.call(supsmu, c(list(x, y), options)))
}

data_sets <- function() {
  list(rock = as.matrix(rock), mtcars = as.matrix(mtcars), iris = data.matrix(iris),
       boston = as.matrix(MASS::Boston))
}

# The training rows of chapter 7 of "Aprendizaje Estadistico", by Fernandez Casal and others.
textbook_data <- function() {
  data(ozone1, package = "earth", envir = environment())
  set.seed(1)
  as.list(ozone1[sample(nrow(ozone1), 0.8 * nrow(ozone1)), ])
}

log_in_r <- function(x) log(x)

# Columns arrive as plain vectors. Missing text is "<NA>", and `kinds` says how to read the rest.
as_data_frame <- function(columns, kinds) {
  for (name in names(columns)) {
    column <- columns[[name]]
    if (is.character(column)) column[column == "<NA>"] <- NA
    kind <- kinds[[name]]
    columns[[name]] <-
      if (is.null(kind)) column
      else if (identical(kind, "logical")) as.logical(column)
      else if (identical(kind, "integer")) as.integer(column)
      else if (identical(kind, "NA")) replace(column, is.nan(column), NA)
      else if (identical(kind, "date")) .Date(column)
      else if (identical(kind, "time")) .POSIXct(column, "UTC")
      else factor(column, levels = kind$levels, ordered = kind$ordered)
  }
  data.frame(columns, check.names = FALSE)
}

# Sort text as R does outside the C locale, whichever locales are installed.
sort_as_usual <- function() {
  invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
  invisible(Sys.setlocale("LC_COLLATE", "C.UTF-8"))
  icuSetCollate(locale = "root")
  stopifnot(identical(sort(c("B", "a")), c("a", "B")))
}

sort_texts <- function(texts) {
  sort_as_usual()
  levels(factor(texts))
}

# The subset and the weights are R expressions, given as text.
formula_call <- function(function_, formula, options) {
  quoted <- names(options) %in% c("subset", "weights")
  options[quoted] <- lapply(options[quoted], str2lang)
  if (!is.null(options$na_action)) options$na_action <- paste0("na.", options$na_action)
  as.call(c(function_, as.formula(formula, env = globalenv()), data = quote(data), r_names(options)))
}

fit_formula <- function(formula, data, kinds, options, new = NULL) {
  sort_as_usual()
  data <- as_data_frame(data, kinds)
  d <<- data
  X <<- as.matrix(data[c("a", "b")])
  fit <- eval(formula_call(quote(ppr), formula, options))
  about_rows <- options[intersect(names(options), c("subset", "weights"))]
  frame <- eval(formula_call(quote(model.frame), formula, about_rows))
  x <- model.matrix(fit$terms, frame, contrasts.arg = options$contrasts)
  result <- c(components(fit), list(matrix = x, names = fit$xnames))
  result$fitted <- fitted(fit)
  if (!is.null(new)) result$predicted <- predict(fit, as_data_frame(new, kinds))
  result
}

# The matrix that ppr would fit, after an update if there is one.
formula_matrix <- function(formula, data, kinds, options) {
  sort_as_usual()
  data <- as_data_frame(data, kinds)
  formula <- as.formula(formula, env = globalenv())
  if (!is.null(options$update)) formula <- update(formula(terms(formula, data = data)), options$update)
  frame <- model.frame(formula, data)
  x <- model.matrix(`attr<-`(terms(frame), "intercept", 0L), frame)
  list(matrix = x, names = colnames(x))
}

plain_matrix <- function(formula, data, kinds, options) {
  sort_as_usual()
  x <- model.matrix(as.formula(formula), as_data_frame(data, kinds), contrasts.arg = options$contrasts)
  list(matrix = x, names = colnames(x), rows = as.numeric(rownames(x)))
}

# Saves a fit for compare(): to a formula or, if that is NULL, to the matrices in `data`.
save_for_comparison <- function(formula, data, kinds, options, rds) {
  sort_as_usual()
  printed <- capture.output(messages <- capture.output(type = "message", {
    if (is.null(formula)) {
      fit <- do.call(ppr, c(data, r_names(options)))
    } else {
      data <- as_data_frame(data, kinds)
      fit <- eval(formula_call(quote(ppr), formula, options))
    }
  }))
  saveRDS(fit, rds)
  if (length(c(printed, messages)) == 0 && !anyNA(fit$edf)) components(fit)
}

run_script <- function(code, folder) {
  sort_as_usual()
  before <- setwd(folder)
  on.exit(setwd(before))
  eval(str2expression(code), new.env(parent = globalenv()))
  NULL
}
