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

# Writes a table in one of R's ways, and reads it back with the reader that goes with that.
# Where another of R's writers could have made the same file, its reader's table counts too.
write_and_read <- function(columns, path, writer, row_names) {
  sort_as_usual()
  table <- as_data_frame(columns, list())
  table[] <- lapply(table, function(x) if (is.numeric(x)) replace(x, is.nan(x), NA) else x)
  sep <- c(write.csv = ",", write.csv2 = ";", commas = ",", semicolons = ";", tabs = "\t")[[writer]]
  if (startsWith(writer, "write")) {
    match.fun(writer)(table, path, row.names = row_names)
  } else {
    write.table(table, path, sep = sep, row.names = row_names)
  }
  marks <- if (writer == "write.csv2") "," else "."
  has_only_text <- !any(vapply(table, function(x) is.numeric(x) && !all(is.na(x)), NA))
  if (sep == ";" && has_only_text) marks <- c(".", ",")
  readings <- lapply(marks, function(dec) try(read_filled_rows(path, sep, dec), silent = TRUE))
  Filter(is.list, setNames(readings, marks))
}

# fppr leaves out the rows that are blank throughout.
read_filled_rows <- function(path, sep, dec) {
  table <- suppressWarnings(read_as_usual(path, sep = sep, dec = dec))
  is_blank <- Reduce(`&`, lapply(table, `%in%`, "")) & .row_names_info(table) < 0
  if (!all(is_blank)) describe_frame(droplevels(table[!is_blank, , drop = FALSE]))
}
