# Fits C5.0, rpart and ctree for record_references.py, which appends the calls. Each prints one line of JSON.
suppressMessages(library(jsonlite))

# A file holds the training rows and then the new ones, which have no y.
read_rows <- function(path) {
  rows <- read.csv(path, na.strings = "", stringsAsFactors = TRUE)
  list(train = rows[!is.na(rows$y), ], new = rows[is.na(rows$y), names(rows) != "y"])
}

say <- function(result, digits = 6) cat(toJSON(result, digits = digits, auto_unbox = TRUE), "\n", sep = "")

lines_of <- function(text, pattern) grep(pattern, strsplit(text, "\n")[[1]], value = TRUE)

fit_c50 <- function(path, trials = 1, rules = FALSE, ...) {
  rows <- read_rows(path)
  control <- C5.0Control(seed = 0, ...)
  model <- C5.0(rows$train[names(rows$new)], rows$train$y, trials = trials, rules = rules, control = control)
  # An empty leaf has no freq.
  size <- length(if (rules) lines_of(model$rules, "^conds=") else lines_of(model$tree, '^type="0".*freq='))
  result <- list(size = size, answers = unname(round(predict(model, rows$new, type = "prob"), 4)))
  if (control$winnow) {
    listed <- sub(".*%\\s+", "", lines_of(sub("Decision tree.*", "", model$output), "%\\s+\\w+$"))
    none <- grepl("No attributes winnowed", model$output)
    result$winnowed <- I(if (none) character() else setdiff(names(rows$new), listed))
  }
  say(result)
}

# With `standard_errors`, keeps the smallest tree within that many of the least cross-validated error.
fit_rpart <- function(path, standard_errors = NULL, ...) {
  rows <- read_rows(path)
  folds <- if (is.null(standard_errors)) 0 else (seq_len(nrow(rows$train)) - 1) %% n_folds + 1
  model <- rpart(y ~ ., rows$train, xval = folds, ...)
  steps <- model$cptable
  if (!is.null(standard_errors)) {
    best <- which.min(steps[, "xerror"])
    limit <- steps[best, "xerror"] + standard_errors * steps[best, "xstd"]
    model <- prune(model, steps[which(steps[, "xerror"] <= limit)[1], "CP"])
  }
  answers <- unname(round(predict(model, rows$new), 4))
  say(list(size = sum(model$frame$var == "<leaf>"), answers = answers, cp_table = unname(steps)))
}

# `weighted` counts the rows 1, 2, 3, 1, ... times, by repeating them. `ordered` puts each category in order.
fit_ctree <- function(path, weighted = FALSE, ordered = FALSE, ...) {
  rows <- read_rows(path)
  if (weighted) rows$train <- rows$train[rep(seq_len(nrow(rows$train)), (seq_len(nrow(rows$train)) - 1) %% 3 + 1), ]
  if (ordered) for (name in names(Filter(is.factor, rows$new))) {
    rows$train[[name]] <- as.ordered(rows$train[[name]])
    rows$new[[name]] <- as.ordered(rows$new[[name]])
  }
  model <- ctree(y ~ ., rows$train, control = ctree_control(majority = TRUE, ...))
  inner <- setdiff(nodeids(model), nodeids(model, terminal = TRUE)) # depth first
  splits <- unname(nodeapply(model, inner, function(node) {
    column <- names(model$data)[varid_split(split_node(node))]
    test <- info_node(node)$criterion[, column]
    list(column = column, statistic = test[["statistic"]], p_value = test[["p.value"]])
  }))
  answers <- predict(model, rows$new, type = if (is.factor(rows$train$y)) "prob" else "response")
  say(list(size = width(model), splits = splits, answers = unname(round(answers, 4))), digits = I(10))
}
