# R's reading of CSV files, with text sorted as it is outside the C locale.

read_as_usual <- function(path, ...) {
  sort_as_usual()
  read.csv(path, stringsAsFactors = TRUE, encoding = "UTF-8", ...)
}

describe_frame <- function(frame) {
  lapply(frame, function(x) list(class = class(x), levels = levels(x), values = as.numeric(x)))
}

read_text <- function(text, options) {
  path <- tempfile()
  writeLines(text, path, useBytes = TRUE)
  describe_frame(do.call(read_as_usual, c(path, options)))
}

# Writes one of R's data sets, and fits its `response` to all else in the file.
fit_through_csv <- function(name, response, scaled, path) {
  data <- as.data.frame(eval(str2lang(name)))
  numeric <- vapply(data, is.numeric, NA)
  if (scaled) data[numeric] <- lapply(data[numeric], function(x) c(scale(x)))
  write.csv(data, path, row.names = FALSE)
  data <- read_as_usual(path)
  fit <- ppr(reformulate(".", response), data = data, nterms = 2, max.terms = 3)
  c(components(fit), list(frame = describe_frame(data)))
}
