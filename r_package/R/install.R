# The Python code that this package carries, and the libraries that it needs.

# reticulate looks for an environment of this name when nothing else has chosen a Python.
ENVIRONMENT <- "r-sstack_py"
# The extras of the Python package that the R functions reach.
EXTRAS <- c("report", "skops")
# The first with py_require().
OLDEST_RETICULATE <- "1.41"

#' Set up the Python side ahead of time
#'
#' This package carries its own Python code, and the first call that needs it finds or sets up a
#' Python with the libraries that it uses. So `install_sstack_py()` is only needed to prepare a
#' machine that will be offline, or a Python of your choice.
#'
#' reticulate's order of discovery decides which Python runs: one that you chose, as with
#' `RETICULATE_PYTHON`, [reticulate::use_virtualenv()] or a `.venv` in the working folder; else the
#' virtual environment `r-sstack_py`; else one that reticulate manages, for which it downloads uv,
#' Python and the libraries. Where that fails, `r-sstack_py` is made from a Python on this machine.
#' A Python that you chose is never changed unless you call this function.
#'
#' @param source Optionally, the folder of a clone of the repository, or its git URL. Its Python
#'   package is then installed too, for use from Python and through `reticulate::import()`.
#' @param python The interpreter to install for. By default it is `RETICULATE_PYTHON` or, if that
#'   is not set, the virtual environment `r-sstack_py`.
#' @return The path of the Python interpreter, invisibly.
#' @examples
#' \dontrun{
#' install_sstack_py()
#' }
#' @export
install_sstack_py <- function(source = NULL, python = Sys.getenv("RETICULATE_PYTHON")) {
  requirements <- if (is.null(source)) python_requirements() else pip_requirement(source)
  require_recent_reticulate()
  python <- if (python %in% c("", "managed")) own_environment() else path.expand(python)
  require_recent_python(python)
  pip_installs <- function(...) {
    system2(python, c("-m", "pip", "install", "--quiet", ..., shQuote(requirements))) == 0
  }
  message("Installing the Python side for ", python, ". This takes a minute or so.")
  # pip alone keeps the code of an older commit that has the same version number.
  if (!pip_installs() || (!is.null(source) && !pip_installs("--force-reinstall", "--no-deps"))) {
    refuse("pip could not install ", some(requirements), " for ", python, "; its output is above.")
  }
  if (reticulate::py_available()) message("Python is already running: restart R to use it.")
  invisible(python)
}

own_environment <- function() {
  if (!reticulate::virtualenv_exists(ENVIRONMENT)) {
    starter <- reticulate::virtualenv_starter(paste0(">=", oldest_python()))
    if (is.null(starter)) {
      refuse(
        "No Python ", oldest_python(), " or later was found on this machine. Install one, as with ",
        "reticulate::install_python(), or set RETICULATE_PYTHON to the path of one."
      )
    }
    reticulate::virtualenv_create(ENVIRONMENT, starter, packages = FALSE)
  }
  reticulate::virtualenv_python(ENVIRONMENT)
}

# A bare name would make pip fetch whatever an index holds under it.
pip_requirement <- function(source) {
  extras <- paste0("[", paste(EXTRAS, collapse = ","), "]")
  if (grepl("^(git\\+)?(https?|ssh|file)://", source)) {
    return(paste0("sstack_py", extras, " @ git+", sub("^git\\+", "", source)))
  }
  if (!file.exists(file.path(source, "sstack_py", "__init__.py"))) {
    refuse(
      "source must be the folder of a clone of sstack_py, or its git URL (https://, ssh:// or ",
      "file://); got '", source, "'."
    )
  }
  paste0(normalizePath(source), extras)
}

# In the repository this folder holds links, which building and installing replace with copies.
python_code <- function() system.file("python", package = "sstackpy")

carries_python_code <- function() dir.exists(file.path(python_code(), "sstack_py"))

python_project <- function() {
  if (!carries_python_code()) {
    refuse(
      "This copy of sstackpy lacks its Python code, because git checked it out without symbolic ",
      "links, as it does on Windows. Install a built tarball of sstackpy, or clone with ",
      "git -c core.symlinks=true."
    )
  }
  RcppTOML::parseTOML(file.path(python_code(), "pyproject.toml"))$project
}

# An extra may name others, as in sstack_py[plot]. They are spelt out, so no index is asked for us.
python_requirements <- function(extras = EXTRAS, project = python_project()) {
  listed <- unlist(project$`optional-dependencies`[extras], use.names = FALSE)
  is_ours <- startsWith(as.character(listed), project$name)
  nested <- unlist(strsplit(gsub(".*\\[|\\]| ", "", listed[is_ours]), ","))
  further <- if (length(nested)) python_requirements(nested, project)
  unique(c(project$dependencies, listed[!is_ours], further))
}

# Once its own Python runs, reticulate drops every requirement if one restates a library that it
# has, such as NumPy. Those it has are the latest, so they need no lower bound.
requirements_to_add <- function() {
  required <- python_requirements()
  running <- if (reticulate::py_available()) reticulate::py_require()$packages
  required[!library_names(required) %in% library_names(running)]
}

library_names <- function(requirements) sub("[^[:alnum:]_.-].*", "", requirements)

oldest_python <- function() sub(">=", "", python_project()$`requires-python`)

reticulate_is_recent <- function() utils::packageVersion("reticulate") >= OLDEST_RETICULATE

old_reticulate_advice <- function() {
  paste0(
    "sstackpy needs reticulate ", OLDEST_RETICULATE, " or later to run Python, and this R has ",
    utils::packageVersion("reticulate"), ". Run install.packages(\"reticulate\") and restart R."
  )
}

require_recent_reticulate <- function() {
  if (!reticulate_is_recent()) refuse(old_reticulate_advice())
}

require_recent_python <- function(python, described = paste("The Python at", python)) {
  if (!nzchar(Sys.which(python))) refuse("There is no Python at ", python, ".")
  version <- ask_python(python, "import sys; print('%d.%d' % sys.version_info[:2])")
  if (numeric_version(version) < oldest_python()) {
    refuse(
      described, " is version ", version, ", and sstackpy needs ", oldest_python(), " or later. ",
      "Choose a newer one, or use an environment of sstackpy's own: ", OWN_ENVIRONMENT_CODE
    )
  }
}

# RETICULATE_PYTHON is the one choice that outranks every other.
OWN_ENVIRONMENT_CODE <- "Sys.setenv(RETICULATE_PYTHON = install_sstack_py(python = \"\"))"

# The required libraries that `python` lacks, or has in too old a version.
lacking_libraries <- function(python) {
  required <- python_requirements(extras = NULL)
  installed <- ask_python(python, paste(
    "import importlib.metadata as m, sys;",
    "[print(next((d.version for d in m.distributions(name=name)), '')) for name in sys.argv[1:]]"
  ), library_names(required))
  release <- function(text) numeric_version(sub("\\.?[^0-9.].*", "", text), strict = FALSE)
  is_old <- release(installed) < release(sub(".*>=", "", required))
  required[!nzchar(installed) | is_old %in% TRUE]
}

ask_python <- function(python, code, ...) {
  system2(python, c("-c", shQuote(code), ...), stdout = TRUE)
}
