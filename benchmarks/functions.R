# The R side of the benchmarks. Each function takes plain values and returns a named list.

library(splines)

# CPU seconds for one call, averaged over enough calls to fill `seconds`.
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

# The complete rows of a data set that R ships.
regression_problem <- function(data, formula) {
  frame <- model.frame(as.formula(formula), eval(str2lang(data)))
  list(x = model.matrix(terms(frame), frame)[, -1], y = model.response(frame))
}

write_data_set <- function(name, path) write.csv(get(name), path, row.names = FALSE)
