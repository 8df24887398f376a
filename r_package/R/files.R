# Model files, which Python reads and writes too.

save_model <- function(fit, path) {
  path <- path.expand(path)
  if (is.list(fit) && "RFn" %in% names(fit)) {
    call_python(python_package()$save, list(as_stack_model(fit), path))
  } else if (is_stack(fit)) {
    call_python(bridge()$save_stack, list(as_stack(fit), path))
  } else {
    call_python(python_package()$save, list(as_model(fit, "fit"), path))
  }
  invisible(path)
}

load_model <- function(path) call_python(python_package()$load, list(path.expand(path)))

as_stack <- function(fit) {
  Map(names(fit), fit, f = function(name, item) {
    if (name == "BSmodel") {
      as_stack_model(item)
    } else if (is.data.frame(item)) {
      as_table(item, NULL, name)
    } else if (is.character(item)) {
      as_names(item)
    } else {
      as.array(item)
    }
  })
}
