PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/has-app
	$(BIN)/matura demo $(ARGS)

test: .venv/has-test
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
