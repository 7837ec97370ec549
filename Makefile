# Every target sets up what it needs in $(VENV). Choose the interpreter with PYTHON=.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CXX_SOURCES := $(shell find xla_ffi -name '*.cc' -o -name '*.h')
BUILD_INPUTS := pyproject.toml xla_ffi/CMakeLists.txt $(wildcard xla_ffi/cmake/*) $(CXX_SOURCES)

.PHONY: demo test test-originals bench lint format wheel

demo: $(VENV)/.plot
	$(BIN)/jaxdsp demo

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 8 $(ARGS)

# Against the original programs. It downloads PyTorch and openai/whisper-tiny.
test-originals: $(VENV)/.originals
	$(BIN)/pytest -q tests/originals $(ARGS)

bench: $(VENV)/.test
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: $(VENV)/.lint
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(CXX_SOURCES)

wheel: $(BIN)/pip
	$(BIN)/pip wheel --no-deps --wheel-dir dist -C build-dir=build/$(notdir $(VENV)) .

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip

# An editable install with one of the extras in pyproject.toml. Only changed C++ is recompiled.
$(VENV)/.%: $(BUILD_INPUTS) | $(BIN)/pip
	@echo "Installing into $(VENV); the first build of the kernels takes a few minutes."
	$(BIN)/pip install --quiet -C build-dir=build/$(notdir $(VENV)) --editable '.[$*]'
	@touch $@
