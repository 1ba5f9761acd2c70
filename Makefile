PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo dev test lint docs

demo: $(VENV)/.installed
	$(BIN)/fairvalue demo

dev: $(VENV)/.installed
	$(BIN)/fairvalue ui

test: $(VENV)/.installed
	$(BIN)/pytest --numprocesses 2 --dist loadscope --no-loadscope-reorder

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

docs: $(VENV)/.installed
	$(BIN)/python -m fairvalue_tests.reference

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
