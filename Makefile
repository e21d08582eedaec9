PYTHON ?= python3
BIN := .venv/bin

.PHONY: quick test lab install

quick: .venv/installed-core
	@$(BIN)/steersum run quick

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lab: .venv/installed-lab
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab $(if $(filter 0,$(shell id -u)),--allow-root) --LabApp.default_url=/lab/tree/notebooks/00_summarize.ipynb

install: .venv/installed-core

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "steersum needs Python 3.15 or later: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

# The stem is an extra of pyproject.toml, or "core" for none.
.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt -e '.$(if $(filter core,$*),,[$*])'
	@touch $@
