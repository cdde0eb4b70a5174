PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --prefer-binary
PINNED := --constraint constraints.txt

# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint benchmark

demo: $(VENV)/.user
	$(BIN)/stylegrid demo

# Many tests wait on servers, so a third process pays even on two cores.
test: $(VENV)/.developer
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: $(VENV)/.developer
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.developer
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed, as in: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)

# Where a pinned version has no wheel, as on a newer Python, pip chooses the versions.
$(VENV)/.user: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) $(PINNED) --only-binary :all: --editable '.[music21]' 2>/dev/null \
		|| $(INSTALL) --editable '.[music21]'
	touch $@

$(VENV)/.developer: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) $(PINNED) --editable '.[music21,dev]'
	touch $@ $(VENV)/.user
