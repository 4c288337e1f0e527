# Writes fits in the other ways that R can, and returns R's predictions for those that fppr must read.

save_files <- function(folder, data, kinds, new) {
  invisible(Sys.setlocale("LC_COLLATE", "C"))
  data <- as_data_frame(data, kinds)
  new <- as_data_frame(new, kinds)
  data$`in` <- data$c
  new$`in` <- new$c
  path <- function(name) file.path(folder, name)
  fit <- function(formula, ..., env = globalenv()) {
    eval(as.call(c(quote(ppr), as.formula(formula, env = env), data = quote(data), nterms = 2,
                   eval(substitute(alist(...))))))
  }
  degree <<- 2
  breaks <<- c(-9, 0, 9)
  d <<- data
  X <<- as.matrix(data[c("a", "b")])

  fits <- list(
    numbers = fit("y ~ a + factor(dose) + factor(thirds) + factor(count) + addNA(holes) + day"),
    polynomials = fit("y ~ poly(a, degree) + stats::poly(b, 2) + poly(c, pos, degree = 2) + poly(k, degree, raw = TRUE)"),
    splines = fit("y ~ ns(a, degree) * f + splines::bs(b, 5) + scale(cbind(c, pos))"),
    factors = fit("y ~ a + cut(b, c(-Inf, 0, Inf)) + C(o, sum) + relevel(f, 2) + interaction(g, flag) + I(k %in% 2:3)"),
    names = fit("d[, 5] ~ `in` + cbind(b, log(pos)):g + offset(a)"),
    matrix = fit("y ~ X * c"),
    excluded = fit("y ~ a + gap + f", subset = b > -1, weights = pos, na.action = na.exclude, bass = 2,
                   contrasts = list(f = "contr.sum")),
    variable = fit("y ~ a + b", bass = degree),
    mean = fit("y ~ a + I(b - mean(b))"),
    intervals = fit("y ~ a + cut(b, 3)"),
    breaks = fit("y ~ a + cut(b, breaks)"),
    unknown = fit("y ~ a + pnorm(b)")
  )
  saveRDS(fits, path("list.rds"))
  new$X <- as.matrix(new[c("a", "b")])
  predictions <- lapply(fits[1:8], predict, new)

  plain <- fit("y ~ a + b + f")
  predictions$plain <- predict(plain, new)
  predictions$residuals <- residuals(fits$excluded)
  predictions$rows <- as.numeric(names(predictions$residuals))
  predictions$`refused-function` <- predict(readRDS(path("refused-function.rds")), new)
  save(plain, breaks, file = path("plain.RData"))
  saveRDS(plain, path("plain-bzip2.rds"), compress = "bzip2")
  writeBin(serialize(plain, NULL, ascii = NA), path("plain-ascii.rds"))  # R 4.6's saveRDS cannot.
  if (getRversion() >= "4.5") saveRDS(plain, path("plain-zstd.rds"), compress = "zstd")
  beside <- function(name, ...) {
    saveRDS(fit("y ~ a + b + f", env = list2env(list(...), parent = globalenv())), path(name))
  }
  beside("plain-sequence.rds", long = 1:2e9)
  beside("plain-raw.rds", bytes = as.raw(1:3))
  beside("plain-glm.rds", other = glm(as.formula("flag ~ a", env = globalenv()), binomial, data))
  maker <- as.function(alist(data = , unused = , ppr(y ~ a + b + f, data, nterms = 2)), globalenv())
  saveRDS(maker(data), path("plain-function.rds"))
  saveRDS(vector("list", 2e6), path("bomb.rds"), compress = "xz")

  levels(data$f)[1] <- levels(new$f)[1] <- iconv("gr\u00fcn", "UTF-8", "latin1")
  saveRDS(fit("y ~ a + b + f"), path("latin-1.rds"))

  data <- as.data.frame(matrix(round(sin((1:10020)^2), 1), 20))
  wide <- fit("V1 ~ .", optlevel = 0)
  saveRDS(wide, path("wide.rds"), compress = "gzip")
  c(predictions, list(wide = predict(wide, data), wide_data = as.matrix(data)))
}

save_files <- removeSource(save_files)  # The fits would hold this file's path.
