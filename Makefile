PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo install test test-long lint format docs bench

demo: $(VENV)/.base  ## Tell the whole story in a temporary folder
	@$(BIN)/adrl demo

install: $(VENV)/.dev  ## Everything needed to work on the project

# Without bytecode, hundreds of test processes would each compile the sources again.
test: $(VENV)/.dev  ## The tests; pass more to pytest with ARGS="..."
	$(BIN)/python -m compileall -q lifecycle detectors
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

test-long: $(VENV)/.dev  ## The property tests with many more, unseeded, examples
	HYPOTHESIS_PROFILE=long $(BIN)/pytest -n auto --exhaustive $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: $(VENV)/.dev  ## Write the generated parts of the manual
	$(BIN)/python -m tools.generate_docs
	$(BIN)/python -m tools.generate_plugin
	$(BIN)/python -m tools.record_demo

bench: $(VENV)/.dev  ## Time whole commands beside bare Python, grep and the peers
	$(BIN)/python -m benchmarks.speed $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@ $(VENV)/.base
