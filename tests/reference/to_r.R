# What R makes of a file that `to_r` wrote. The fit is saved again, at `rds`.
use_written_fit <- function(path, rds, new, kinds = NULL) {
  fit <- source(path)$value
  saveRDS(fit, rds)
  if (is.list(new)) {
    new <- as_data_frame(new, kinds)
    d <<- new
    X <<- as.matrix(new[intersect(names(new), c("a", "b"))])
  }
  pdf(NULL)
  on.exit(dev.off())
  plot(fit, ask = FALSE)
  warned <- character()
  note <- function(warning) warned <<- c(warned, conditionMessage(warning))
  c(components(fit), list(
    predicted = withCallingHandlers(predict(fit, new), warning = note),
    warned = warned,
    residuals = residuals(fit),
    padded = fitted(fit),
    class = class(fit),
    xnames = fit$xnames,
    printed = capture.output(print(fit)),
    summary = capture.output(print(summary(fit))),
    ran_text = exists("RAN")
  ))
}

# Saves the fit that some code gives, and returns its predictions for mtcars.
save_fit <- function(code, rds) {
  fit <- eval(str2expression(code), new.env(parent = globalenv()))
  saveRDS(fit, rds)
  list(data = as.list(mtcars), predicted = predict(fit, mtcars))
}

# The summary of R's own fit.
summary_of_own_fit <- function(x, y, options) {
  capture.output(print(summary(do.call(ppr, c(list(quote(x), quote(y)), r_names(options))))))
}

# Refits in a fresh environment, with splines detached. Returns the fit, or R's error.
update_written_fit <- function(path, data, kinds, more) {
  sort_as_usual()
  detach("package:splines")
  on.exit(library(splines))
  fit <- source(path)$value
  rows <- as_data_frame(data, kinds)
  tryCatch({
    again <- eval(str2lang(sprintf("update(fit, data = rows%s)", more)))
    c(components(again), list(names = again$xnames))
  }, error = function(error) list(error = conditionMessage(error)))
}
