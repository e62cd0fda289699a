PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest lint

demo: .venv/installed
	$(BIN)/talkspurt demo

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

# The tests that lean on other libraries, with the lowest versions of those that pyproject.toml allows.
# The lowest typer loads rich for --help, which is only slower.
test-lowest: .venv/lowest
	PYTHONPATH=$(CURDIR)/.venv/lowest $(BIN)/python -m pytest -q -n 2 --dist worksteal -k 'not help_loads and not cluster and not scheduler' \
		$(patsubst %,tests/test_%.py,audio bad_audio cli detect editing faults file_kinds gate odd_names redact runner separate split)

.venv/lowest: .venv/installed-dev
	rm -rf $@
	$(BIN)/python -m pip install -q --disable-pip-version-check --no-warn-conflicts --target $@ $$($(BIN)/python -m tools.lowest)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install -q --disable-pip-version-check -e ".[dev]"
	touch $@
