# Saves the tables that read_r_data is tested on.

save_tables <- function(folder) {
  invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
  kinds <- data.frame(
    double = c(1 / 3, NA, -1e-310), whole = c(7L, -2L, 0L), gaps = c(1L, NA, 3L), counted = 1:3,
    flag = c(TRUE, FALSE, TRUE), unsure = c(TRUE, NA, FALSE), text = c("gr\u00f6\u00dfe", NA, "NA"),
    digits = as.character(c(1.5, NA, 3)),
    kind = factor(c("b", NA, "a"), c("b", "never", "a")), rank = ordered(c(2, 1, 2), 2:1),
    day = as.Date(c("2024-02-29", NA, "1066-10-14")),
    time = .POSIXct(c(1700000000.1234567, NA, 0), "America/New_York"),
    lapse = as.difftime(c(1, 2, 3), units = "mins")
  )
  kinds$scaled <- scale(c(1, 2, 4))
  kinds$m <- cbind(a = 1:3, b = 4:6)
  named <- matrix(c(1, 2, 3, pi), 2, dimnames = list(c("p", "q"), c("u", "v")))
  bare <- matrix(c("a", NA, "c", "d"), 2)
  filtered <- data.frame(x = 1:5)[c(4, 2), , drop = FALSE]
  listed <- data.frame(x = I(list(1, 2)))
  split <- list(train = filtered, test = named)
  line <- list(model = filtered)
  class(line) <- "lm"
  save(kinds, named, bare, filtered, listed, split, line, file = file.path(folder, "tables.RData"))
  saveRDS(kinds, file.path(folder, "table.rds"))
  NULL
}
