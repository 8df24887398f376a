# Installing, starting and calling the Python package.

# reticulate looks for an environment of this name when nothing else has chosen a Python.
ENVIRONMENT <- "r-sstack_py"
modules <- new.env(parent = emptyenv())

install_sstack_py <- function(source) {
  requirement <- pip_requirement(source)
  python <- Sys.getenv("RETICULATE_PYTHON")
  if (!nzchar(python)) {
    reticulate::virtualenv_create(ENVIRONMENT, version = ">=3.11", packages = FALSE)
    python <- reticulate::virtualenv_python(ENVIRONMENT)
  }
  pip_installs <- function(...) {
    system2(path.expand(python), c("-m", "pip", "install", ..., shQuote(requirement))) == 0
  }
  # pip alone keeps the code of an older commit that has the same version number.
  if (!pip_installs() || !pip_installs("--quiet", "--force-reinstall", "--no-deps")) {
    refuse("pip could not install ", source, " for ", python, "; its output is above.")
  }
  message("sstack_py is installed for ", python, ".")
  if (reticulate::py_available()) message("Python is already running: restart R to use it.")
  invisible(python)
}

# A bare name would make pip fetch whatever an index holds under it.
pip_requirement <- function(source) {
  if (grepl("^(git\\+)?(https?|ssh|file)://", source)) {
    return(paste0("sstack_py[skops] @ git+", sub("^git\\+", "", source)))
  }
  if (!file.exists(file.path(source, "sstack_py", "__init__.py"))) {
    refuse(
      "source must be the folder of a clone of sstack_py, or its git URL (https://, ssh:// or ",
      "file://); got '", source, "'."
    )
  }
  paste0(normalizePath(source), "[skops]")
}

python_package <- function() {
  if (is.null(modules$package)) {
    tryCatch(
      {
        package <- reticulate::import("sstack_py", convert = FALSE)
        modules$bridge <- reticulate::import("sstack_py._for_r", convert = FALSE)
        modules$package <- package
      },
      error = explain_failed_import
    )
  }
  modules$package
}

bridge <- function() {
  python_package()
  modules$bridge
}

explain_failed_import <- function(error) {
  problem <- "No Python could be started"
  if (reticulate::py_available()) {
    config <- reticulate::py_config()
    chosen_by <- if (!is.null(config$forced)) paste0(" (chosen by ", config$forced, ")")
    problem <- paste0("The Python at ", config$python, chosen_by, " cannot import sstack_py")
  }
  refuse(
    problem, ": ", sub("\nRun .*", "", conditionMessage(error)), "\n",
    "Run install_sstack_py(\"<folder of your clone>\"), or set RETICULATE_PYTHON to a Python ",
    "that has sstack_py. Then restart R."
  )
}

# `arguments` are already converted. `renamed` gives R's name for each of Python's that differs.
call_python <- function(f, arguments = list(), settings = list(), renamed = character()) {
  outcome <- reticulate::py_to_r(
    bridge()$run(f, arguments, as_settings(settings), write_to_console, interactive())
  )
  for (text in outcome$warnings) {
    warning(warningCondition(in_r_words(text, renamed), class = "sstack_warning"))
  }
  if (!is.null(outcome$error)) {
    refuse(in_r_words(outcome$error, renamed), python_type = outcome$type)
  }
  from_python(outcome$value)
}

write_to_console <- function(text, is_stderr) {
  cat(reticulate::py_to_r(text), file = if (reticulate::py_to_r(is_stderr)) stderr() else stdout())
  utils::flush.console()
}
