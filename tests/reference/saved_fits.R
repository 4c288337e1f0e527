# Writes fits with saveRDS, and returns R's predictions for those that fppr must read.

contr.own <- function(n, ...) contr.sum(n, ...)

save_fits <- function(folder, data, kinds, new) {
  invisible(Sys.setlocale("LC_COLLATE", "C"))
  data <- as_data_frame(data, kinds)
  new <- as_data_frame(new, kinds)
  save <- function(name, fit, ...) saveRDS(fit, file.path(folder, paste0(name, ".rds")), ...)
  fit <- function(formula, ...) {
    call <- as.call(c(quote(ppr), as.formula(formula, env = globalenv()), data = quote(data),
                      nterms = 2, max.terms = 3, eval(substitute(alist(...)))))
    eval(call)
  }
  columns <- c("a", "b", "c")
  x <- as.matrix(data[columns])

  beside_a_function <- local({
    helper <- function(x) x + 1
    y ~ a + sqrt(pos)
  }, envir = new.env(parent = globalenv()))
  readable <- list(
    factors = fit("log(pos) ~ a * f + g + o + flag + gap", na.action = na.exclude),
    learnt = fit("y ~ poly(a, 3) + scale(b) + scale(pos, center = FALSE) + I(c^2) + factor(k)"),
    several = fit("cbind(y, y2) ~ a + Sepal.Length + `odd name`", weights = pos, sm.method = "spline"),
    environment = ppr(beside_a_function, data = data, nterms = 1),
    contrasts = fit("y ~ a + g + f", contrasts = list(f = "contr.sum")),
    matrices = fit("y ~ I(a^3) + g + f", contrasts = list(f = contr.helmert(3)))
  )
  predictions <- lapply(readable, predict, new)
  readable$matrix <- ppr(x, data$y, nterms = 2)
  readable$unnamed <- ppr(unname(x), cbind(data$y, data$y2), nterms = 2)
  readable$short <- ppr(x[, 1, drop = FALSE], data$a * 2 + data$y2 / 100, nterms = 5)
  predictions$matrix <- predict(readable$matrix, as.matrix(new[columns]))
  predictions$unnamed <- predict(readable$unnamed, unname(as.matrix(new[columns])))
  predictions$short <- predict(readable$short, as.matrix(new["a"]))
  for (name in names(readable)) save(name, readable[[name]])
  save("xz", readable$learnt, compress = "xz")
  save("uncompressed", readable$learnt, compress = FALSE, version = 2)
  predictions$xz <- predictions$uncompressed <- predictions$learnt

  rock1 <- within(rock, { area1 <- area / 10000; peri1 <- peri / 10000 })
  formula <- as.formula("log(perm) ~ area1 + peri1 + shape", env = globalenv())
  save("rock", ppr(formula, data = rock1, nterms = 2, max.terms = 5))

  save("refused-function", fit("y ~ a + splines::ns(b, 2)"))
  save("refused-nested", fit("y ~ a + I(scale(b)^2)"))
  save("refused-unpruned", ppr(x, data$y, nterms = 1, max.terms = 3, optlevel = 0))
  save("refused-contrasts", fit("y ~ a + g + f", contrasts = list(f = "contr.own")))
  save("refused-class", data.frame(a = 1))
  predictions
}
