PYTHON_VERSION := $(shell cat .python-version)
PYTHON := python$(PYTHON_VERSION)

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DO_NOT_TRACK := 1
export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: demo test lint ui

demo: .venv/installed
	.venv/bin/dvc repro
	@.venv/bin/fer results

# A thread for each test process: spare ones only spin against each other.
test: .venv/installed
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

lint: .venv/installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# One worker and no job runners: 0.5 GB instead of 3.
ui: .venv/installed
	MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false .venv/bin/mlflow ui --workers 1

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	test -f .venv/bin/pip || .venv/bin/python -m ensurepip
	.venv/bin/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@

# Asked, not just looked for: pyenv has a `python3.14` that only says it is not installed.
is_right_python = $(filter $(PYTHON_VERSION).%,$(shell $(1) --version 2>/dev/null))
NO_PYTHON := fer needs $(PYTHON): get it with `uv python install $(PYTHON_VERSION)`, or from python.org

# Made afresh if it belongs to another Python, or to one that is gone.
.venv/pyvenv.cfg:
	$(if $(call is_right_python,$(PYTHON)),$(PYTHON) -m venv --clear .venv,$(error $(NO_PYTHON)))
ifeq ($(call is_right_python,.venv/bin/python),)
.PHONY: .venv/pyvenv.cfg
endif
