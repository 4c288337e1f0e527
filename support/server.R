# The R side of r_command.py. Each line of input names a function, whose arguments are in a file.
# Its result replaces them.

local({
  plain <- function(x) {
    if (is.null(x)) NULL
    else if (is.list(x)) lapply(x, plain)
    else if (is.character(x)) as.vector(x)
    else structure(as.double(x), dim = dim(x))
  }
  given <- commandArgs(trailingOnly = TRUE)
  for (script in given[-1]) source(script)
  requests <- file("stdin", "r")
  repeat {
    cat("\n<ready>\n")
    flush(stdout())
    name <- readLines(requests, 1)
    if (length(name) == 0) break
    saveRDS(plain(do.call(name, readRDS(given[1]), envir = globalenv())), given[1], compress = FALSE)
  }
})
