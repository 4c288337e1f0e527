# For any R session.

options(warn = -1)

describe <- function() {
  list(version = paste(R.version$major, R.version$minor, sep = "."),
       platform = R.version$platform,
       blas = basename(extSoftVersion()[["BLAS"]]))
}

r_names <- function(options) setNames(options, gsub("_", ".", names(options)))
