# The project's commands. Each first installs what it needs and this machine lacks, saying so.
# The library alone needs only CMake and a C compiler: `make`, or `cmake -B build`.

BUILD ?= build
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
# For `make demo`: any IDX file, and the device.
DATA ?= /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
DEVICE ?= auto
export BUILD DATA

PYTHON = $(shell tools/setup --print-venv)/bin/python
CONFIGURE = cmake -S . -B $(BUILD) --log-level=WARNING
CONFIGURE_ALL = $(CONFIGURE) -DRUSHLIGHT_TESTS=ON -DRUSHLIGHT_CUDA_SIM=ON -DRUSHLIGHT_BENCH=ON \
	-DRUSHLIGHT_WERROR=ON -DRUSHLIGHT_PYTHON=$(PYTHON)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
CTEST = cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure --no-tests=error
MAKEFLAGS += --no-print-directory

.PHONY: all install demo test test-all lint format baselines bench clean

all:
	@tools/setup build
	$(CONFIGURE)
	$(COMPILE)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

demo:
	@tools/setup demo
	$(CONFIGURE)
	$(COMPILE) --target pca
	$(BUILD)/examples/pca --device $(DEVICE) --output $(BUILD)/pca.png "$(DATA)"

# ARGS goes to CTest, as in: make test ARGS='-R conformance.cpu'
test:
	@tools/setup test
	$(CONFIGURE_ALL)
	$(COMPILE)
	$(CTEST) --label-exclude long $(ARGS)

# With the long runs too: other platforms, sanitizers, fuzzing and soak tests.
test-all:
	@tools/setup test-all
	$(CONFIGURE_ALL)
	$(COMPILE)
	$(CTEST) $(ARGS)

lint:
	@tools/setup lint
	$(CONFIGURE_ALL)
	tools/lint

format:
	@tools/setup lint
	tools/lint --fix

# Records additions to the public interfaces, for review. See docs/compatibility.md.
baselines:
	@tools/setup test
	$(PYTHON) tests/support/c_interface.py
	$(CONFIGURE_ALL)
	$(COMPILE)
	RUSHLIGHT_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/support/script_interfaces.py
	RUSHLIGHT_BUILD=$(abspath $(BUILD)) $(PYTHON) tests/support/package_interfaces.py

# ARGS goes to bench/run.py, as in: make bench ARGS=svd
bench:
	@tools/setup bench
	$(CONFIGURE) -DRUSHLIGHT_BENCH=ON
	$(COMPILE)
	RUSHLIGHT_BUILD=$(abspath $(BUILD)) $(PYTHON) bench/run.py $(ARGS)

clean:
	rm -rf $(BUILD)
