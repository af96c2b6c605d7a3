# Rscript count_models.R DESIGN.csv
# Fits `deaths` on all other columns, and prints CSV: seconds, log likelihood, convergence and coefficients.
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1])
formula <- deaths ~ .

show <- function(model, seconds, fit, is_converged, terms) {
  values <- c(seconds = seconds, log_likelihood = logLik(fit), is_converged = is_converged, terms)
  cat(sprintf("%s,%s,%.8f\n", model, sub("(Intercept)", "intercept", names(values), fixed = TRUE), values), sep = "")
}

invisible(lapply(c("MASS", "pscl"), loadNamespace))
cat("model,term,value\n")
seconds <- system.time(fit <- MASS::glm.nb(formula, rows))[["elapsed"]]
show("negative_binomial", seconds, fit, fit$converged && is.null(fit$th.warn), c(coef(fit), log_theta = log(fit$theta)))

seconds <- system.time(fit <- pscl::zeroinfl(formula, rows, dist = "negbin"))[["elapsed"]]
zero <- setNames(coef(fit, "zero"), paste0("zero:", names(coef(fit, "zero"))))
show("zero_inflated", seconds, fit, fit$converged, c(coef(fit, "count"), log_theta = log(fit$theta), zero))
