# The R side of the comparisons. Each function takes plain values and returns a named list.

library(splines)
options(warn = -1)

describe <- function() {
  list(version = paste(R.version$major, R.version$minor, sep = "."),
       platform = R.version$platform,
       blas = basename(extSoftVersion()[["BLAS"]]))
}

r_names <- function(options) setNames(options, gsub("_", ".", names(options)))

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

fit_scaled <- function(x, y, new) {
  x <- scale(x)
  fit_ppr(x, y, list(nterms = 2), scale(new, attr(x, "scaled:center"), attr(x, "scaled:scale")))
}

fit_supsmu <- function(x, y, options) {
  suppressWarnings(do.call(supsmu, c(list(x, y), options)))
}

# For the benchmark: CPU seconds for one call, averaged over enough calls to fill `seconds`.
cpu_time <- function(call, seconds) {
  cpu <- function() sum(proc.time()[1:2])
  invisible(gc())
  calls <- 0
  start <- cpu()
  repeat {
    result <- call()
    calls <- calls + 1
    if (cpu() - start >= seconds) break
  }
  list(seconds = (cpu() - start) / calls, result = result)
}

time_ppr <- function(x, y, options, seconds) {
  arguments <- c(list(quote(x), quote(y)), r_names(options))
  cpu_time(function() do.call(ppr, arguments)$fitted.values, seconds)
}

time_predict <- function(x, y, options, new, seconds) {
  fit <- do.call(ppr, c(list(quote(x), quote(y)), r_names(options)))
  cpu_time(function() predict(fit, new), seconds)
}

# Times `code`, a line of R, on the data in a CSV file, `d`, after running `setup`.
time_script <- function(path, setup, code, seconds) {
  d <- read.csv(path, stringsAsFactors = TRUE)
  eval(str2expression(setup))
  cpu_time(eval(str2lang(paste("function()", code))), seconds)
}

# Four smooths, by gam or bam. Returns the fitted means of the first rows.
time_mgcv <- function(x, y, family, discrete) {
  library(mgcv)
  d <- data.frame(x, y)
  formula <- reformulate(sprintf("s(X%d, bs = 'cr')", seq_len(ncol(x))), "y")
  cpu_time(function() {
    fit <- if (discrete) bam(formula, family, d, discrete = TRUE)
           else gam(formula, family, d, method = "REML")
    head(fitted(fit), 1000)
  }, 0)
}

# One index, as mgcv's manual fits it: a gam for each direction that nlm tries.
time_index <- function(x, z, y) {
  library(mgcv)
  direction <- function(theta) c(1, theta) / sqrt(1 + sum(theta^2))
  at <- function(theta) {
    u <- drop(x %*% direction(theta))
    gam(y ~ s(u, bs = "cr", k = 15) + z, method = "ML")
  }
  cpu_time(function() {
    slopes <- coef(lm(y ~ x + z))[1 + seq_len(ncol(x))]
    fitted(at(nlm(function(theta) at(theta)$gcv.ubre, slopes[-1] / slopes[1])$estimate))
  }, 0)
}

time_supsmu <- function(x, y, seconds) cpu_time(function() supsmu(x, y)$y, seconds)

data_sets <- function() {
  list(rock = as.matrix(rock), mtcars = as.matrix(mtcars), iris = data.matrix(iris),
       boston = as.matrix(MASS::Boston))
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

# For the accuracy benchmark: the complete rows of a data set that R ships.
regression_problem <- function(data, formula) {
  frame <- model.frame(as.formula(formula), eval(str2lang(data)))
  list(x = model.matrix(terms(frame), frame)[, -1], y = model.response(frame))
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
