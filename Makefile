PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e
unexport PYTHONDONTWRITEBYTECODE  # the tests start many processes, and each would compile the source

.PHONY: demo test test-slow lint bench

demo: .venv/.installed
	$(BIN)/cardlab run experiment=ride_the_bus
	$(BIN)/cardlab run experiment=war_jokers
	@echo; echo "Next: $(BIN)/cardlab ui, or $(BIN)/cardlab explore"

test: .venv/.dev
	$(BIN)/pytest -n 2

test-slow: .venv/.dev
	$(BIN)/pytest -m slow -n 2

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python .ci/check_source.py

bench: .venv/.installed
	$(BIN)/python benchmarks

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("cardlab needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv, which takes a minute or two ..."
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into .venv, with the test tools ..."
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.installed
