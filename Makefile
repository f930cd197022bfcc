PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
OLDEST := .versions_cache/oldest
NEWEST := .versions_cache/newest
PYTEST_OPTIONS := --numprocesses auto --maxprocesses 4 --dist worksteal

# The tests start many processes, each of which would otherwise compile warnd's source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-versions test-oldest test-newest lint docs

demo: .venv/installed
	$(BIN)/warnd demo

test: .venv/installed-for-tests
	$(BIN)/pytest $(PYTEST_OPTIONS)

test-versions: test-oldest test-newest

# Each library at exactly the lowest version that pyproject.toml allows.
test-oldest:
	$(PYTHON) -m venv --clear $(OLDEST)
	grep -oE '"[a-z0-9-]+>=[0-9.]+' pyproject.toml | sed 's/"//; s/>=/==/' > $(OLDEST)/floors.txt
	$(OLDEST)/bin/pip install --quiet --no-compile --constraint $(OLDEST)/floors.txt --editable '.[test]'
	$(OLDEST)/bin/pytest $(PYTEST_OPTIONS) $(TESTS)

test-newest:
	$(NEWEST_PYTHON) -m venv --clear $(NEWEST)
	$(NEWEST)/bin/pip install --quiet --no-compile --editable '.[test]'
	$(NEWEST)/bin/pytest $(PYTEST_OPTIONS) $(TESTS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-for-tests
	$(BIN)/sphinx-build -q -W --keep-going -b html docs docs/_build/html

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml deploy/constraints.txt | $(BIN)/python
	@echo "Installing warnd and its libraries into .venv. Only the first run has to wait for this."
	$(BIN)/pip install --disable-pip-version-check --constraint deploy/constraints.txt --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml deploy/constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint deploy/constraints.txt --editable '.[test]'
	touch $@
