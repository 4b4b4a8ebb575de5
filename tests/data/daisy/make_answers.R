# Writes NAME.dist.csv for each NAME.input.csv beside this file: Rscript make_answers.R
library(cluster)

answer <- function(name, ordinal = list(), asymmetric = character(), weights = NULL) {
  x <- read.csv(paste0(name, ".input.csv"), na.strings = "", stringsAsFactors = TRUE)
  for (column in names(ordinal)) x[[column]] <- factor(x[[column]], ordinal[[column]], ordered = TRUE)
  if (is.null(weights)) weights <- rep(1, ncol(x))
  type <- if (length(asymmetric)) list(asymm = asymmetric) else list()
  d <- as.matrix(daisy(x, metric = "gower", type = type, weights = weights))
  cells <- matrix(ifelse(is.na(d), "", sprintf("%.17g", d)), nrow(d))
  writeLines(apply(cells, 1, paste, collapse = ","), paste0(name, ".dist.csv"))
}

# daisy gives NA to a pair whose shared weights sum to 0.5 or less, so each weight is above that.
answer("customers", list(tier = c("trial", "basic", "plus", "pro", "custom")), weights = c(1, 2.5, 0.75, 1, 3))
answer("symptoms", asymmetric = c("fever", "cough", "rash"))
