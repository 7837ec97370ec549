# Every target sets up what it needs in $(VENV). Choose the interpreter with PYTHON=.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS ?= build/kernels
BUILD := -C build-dir=$(KERNELS)
# A development install builds the one instruction set that it will use. Say OFF to have them all.
ONE_ISA ?= ON
CORES := $(shell getconf _NPROCESSORS_ONLN)
CXX_SOURCES := $(shell find xla_ffi -name '*.cc' -o -name '*.cu' -o -name '*.h')
BUILD_INPUTS := pyproject.toml CMakeLists.txt $(shell find xla_ffi -type f -not -path '*/test*')

.PHONY: demo test test-originals test-downstream test-cross test-aarch64 test-ppc64le test-wide
.PHONY: test-sanitizers test-address test-thread notebooks docs picture stubs bench-torch bench-corpora
.PHONY: test-clang test-aarch64-python test-installs
.PHONY: cuda-kernels test-stand-in test-gpu-cuda test-gpu-portable test-gpu-memcheck test-gpu-racecheck
.PHONY: bench lint format wheel test-all test-gpu bench-gpu accelerator-cost

demo: $(VENV)/.plot
	$(BIN)/jaxdsp demo

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 8 $(ARGS)

# Every order of every filter, every transformation of every function, and all fully optimised.
test-all: $(VENV)/.test
	$(BIN)/pytest -q -n auto --maxprocesses 8 --slow --thorough $(ARGS)

# The CUDA kernels alone, for $(PYTHON)'s JAX. With nvcc 13 on the PATH, this needs no network.
CUDA_BUILD ?= build/cuda
cuda-kernels:
	JAXDSP_CUDA=ON cmake -S xla_ffi/cuda -B $(CUDA_BUILD) -DCMAKE_BUILD_TYPE=Release \
	  --log-level=WARNING -DPython_EXECUTABLE=$$(command -v $(PYTHON))
	JAXDSP_CUDA=ON cmake --build $(CUDA_BUILD) --parallel $(CORES)
	cmake --install $(CUDA_BUILD) --prefix $(CUDA_BUILD)/installed

# These run the checkout with $(PYTHON) as it is, and build only the CUDA kernels.
DEVICE_SETTINGS = PYTHONPATH=$(CUDA_BUILD)/installed XLA_PYTHON_CLIENT_PREALLOCATE=false \
  JAXDSP_BACKEND=portable
ON_DEVICE = $(DEVICE_SETTINGS) $(PYTHON)
RESULTS ?= build/results
DEVICE_TESTS := $(addprefix tests/,ops filters test_contract.py spectral resampling analysis \
  effects augmenting test_losses.py test_main_job.py presets streaming signal framing \
  rooms spatial scores sequences synthesis wavelets test_complex.py test_scale.py)

# Autotuning would take most of the time, and only chooses between equivalent kernels.
define test_on_device
	JAXDSP_TEST_PATHS=$(1) XLA_FLAGS="--xla_gpu_autotune_level=0 $(XLA_FLAGS)" $(ON_DEVICE) \
	  -m pytest -q -n auto --maxprocesses 16 --results=$(RESULTS)/$(1).txt $(2) $(ARGS)
endef

test-gpu:
	$(MAKE) --keep-going test-gpu-cuda test-gpu-portable

test-gpu-cuda: cuda-kernels
	$(call test_on_device,cuda,-m cuda $(DEVICE_TESTS) tests/cuda)

test-gpu-portable:
	$(call test_on_device,portable,$(DEVICE_TESTS))

# NVIDIA's own checks of memory and of races, on jaxdsp's kernels alone. They need a card.
test-gpu-memcheck test-gpu-racecheck: test-gpu-%: cuda-kernels
	JAXDSP_TEST_PATHS=cuda $(DEVICE_SETTINGS) compute-sanitizer --tool $* --error-exitcode 1 \
	  --kernel-name kns=jaxdsp $(PYTHON) -m pytest -q tests/cuda/test_kernels.py $(ARGS)

bench-gpu: cuda-kernels
	$(ON_DEVICE) -m benchmarks.accelerator $(RESULTS)/benchmarks.md

# The compiler's plans for an H100, with no device. It needs Python 3.12 and several GB.
accelerator-cost: .venv-cuda/.installed
	$(MAKE) cuda-kernels PYTHON=$(abspath .venv-cuda/bin/python)
	PYTHONPATH=$(CUDA_BUILD)/installed .venv-cuda/bin/python -m benchmarks.accelerator_cost $(ARGS)

.venv-cuda/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-cuda
	.venv-cuda/bin/pip install --quiet 'jax[cuda13]>=0.12' $$(.venv-cuda/bin/python -c \
	  'import tomllib; print(*tomllib.load(open("$<", "rb"))["project"]["dependencies"])')
	@touch $@

# Against the original programs. It downloads PyTorch, TensorFlow and two small models.
test-originals: $(VENV)/.originals
	$(BIN)/pytest -q tests/originals $(ARGS)

# ObsPy's tests, and pipelines of NeuroKit2 and MNE, with `jaxdsp.signal` in place of scipy's.
test-downstream: $(VENV)/.downstream
	$(BIN)/pytest -q -rP tests/downstream/test_downstream.py $(ARGS)

# The kernels' C++ test under qemu. On Debian this needs cmake, qemu-user-static,
# g++-aarch64-linux-gnu and g++-powerpc64le-linux-gnu.
test-cross: test-aarch64 test-ppc64le

test-aarch64: COMPILER = aarch64-linux-gnu-g++
test-ppc64le: COMPILER = powerpc64le-linux-gnu-g++
test-aarch64 test-ppc64le: test-%: $(BIN)/pip
	$(call build_test,$*,-DCMAKE_CXX_COMPILER=$(COMPILER) -DCMAKE_EXE_LINKER_FLAGS=-static)
	qemu-$*-static build/$*/kernels_test

# The Python package there. That needs mmdebstrap as well, and takes some minutes.
test-aarch64-python: ARGS ?= tests/test_main_job.py tests/runtime/test_library.py
test-aarch64-python: $(BIN)/pip
	PIP=$(BIN)/pip tools/emulate_aarch64.sh $(ARGS)

# The C++ test, and the Python tests, on kernels that Clang has built.
CLANG ?= clang++
test-clang: $(BIN)/pip
	$(call build_test,clang,-DCMAKE_CXX_COMPILER=$(CLANG))
	build/clang/kernels_test
	CXX=$(CLANG) $(MAKE) test VENV=.venv-clang KERNELS=build/clang-kernels

# The C++ test at the vector width of AVX-512, on any processor.
test-wide: $(BIN)/pip
	$(call build_test,wide,-DVECTOR_BYTES=64 -DCMAKE_CXX_FLAGS_RELEASE=-O0)
	build/wide/kernels_test

# The same test under the address and undefined-behaviour sanitizers, and under the thread sanitizer.
test-sanitizers: test-address test-thread

# Checks by calls compile in half the time, and the address sanitizer sees what the two left out do.
test-address: SANITIZERS = -fsanitize=address,undefined -fno-sanitize=null,object-size \
  --param=asan-instrumentation-with-call-threshold=0
test-thread: SANITIZERS = -fsanitize=thread
test-address test-thread: test-%: $(BIN)/pip
	$(call build_test,$*,-DCMAKE_CXX_FLAGS_RELEASE=-Og \
	  -DCMAKE_CXX_FLAGS="-g1 $(SANITIZERS) -fno-sanitize-recover=all")
	build/$*/kernels_test

# The CUDA kernels' source on the CPU, under the sanitizers and with each barrier taken out in turn.
test-stand-in:
	cmake -S xla_ffi/tests/stand_in -B build/stand-in-test -DSANITIZED_TEST=ON --log-level=WARNING
	cmake --build build/stand-in-test --parallel $(CORES)
	build/stand-in-test/cuda_test

define build_test
	cmake -S xla_ffi/tests -B build/$(1) -DCMAKE_BUILD_TYPE=Release --log-level=WARNING \
	  -DPython_EXECUTABLE=$(abspath $(BIN)/python) $(2)
	cmake --build build/$(1) --parallel $(CORES)
endef

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

# With PyTorch, torchaudio and torchlpc among the peers. The last must be built against that PyTorch.
bench-torch: $(VENV)/.torch
	$(BIN)/pip install --quiet ninja setuptools wheel
	$(BIN)/pip install --quiet --no-build-isolation torchlpc
	$(MAKE) bench

# Extraction from shards and on Dask, against Lhotse. It takes 20 minutes and 10 GB of disk.
bench-corpora: $(VENV)/.lhotse
	$(BIN)/python -m benchmarks.corpora $(ARGS)

# Flax may hold JAX back, so give this a VENV of its own.
notebooks: $(VENV)/.flax
	$(BIN)/jupyter execute --inplace notebooks/*.ipynb

# The site, in build/site. Any warning fails it, such as one for a broken link.
docs: $(VENV)/.docs
	rm -rf build/pages build/site && mkdir -p build/pages
	cp -r README.md CHANGELOG.md DEVELOPERS.md LICENSE NOTICE docs docs/conf.py notebooks build/pages
	mv build/pages/docs/gallery.md build/pages/index.md
	JAX_PLATFORMS=cpu $(BIN)/python -m sphinx --quiet --fail-on-warning \
	  --doctree-dir build/pages/.doctrees build/pages build/site

# The README's.
picture: demo
	cp jaxdsp-demo/features/features.png docs/demo.png

stubs: $(VENV)/.lint
	$(BIN)/python -m tools.host_stub

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)

format: $(VENV)/.lint
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(CXX_SOURCES)

# auditwheel gives it the oldest manylinux tag that this system's libraries allow.
wheel: $(BIN)/pip
	rm -rf build/wheel
	JAXDSP_CUDA=$${JAXDSP_CUDA:-ON} $(BIN)/pip wheel --quiet --no-deps --wheel-dir build/wheel $(BUILD) \
	  -C cmake.define.JAXDSP_ONE_ISA=OFF .
	$(BIN)/pip install --quiet auditwheel patchelf
	PATH="$(abspath $(BIN)):$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl

# From that wheel, and from the last commit by its git URL.
test-installs: wheel
	tools/try_install.sh $(PYTHON) "$$(ls -t $(CURDIR)/dist/*.whl | head -n 1)[plot]"
	tools/try_install.sh $(PYTHON) "git+file://$(CURDIR)" matplotlib

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip

# An editable install with one of the extras in pyproject.toml. Only changed C++ is recompiled.
$(VENV)/.%: $(BUILD_INPUTS) | $(BIN)/pip
	@echo "Installing into $(VENV); the first build of the kernels takes a few minutes."
	$(BIN)/pip install --quiet $(BUILD) -C cmake.define.JAXDSP_ONE_ISA=$(ONE_ISA) --editable '.[$*]'
	@touch $@
