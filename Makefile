# Each target first installs the packages that it lacks. To pass settings to CMake:
#   make test CMAKE_FLAGS=-DVOXWELD_CUDA=OFF
CMAKE_FLAGS ?=
TEST_PRESET ?= test
JOBS ?= $(shell nproc)

DEMO := build/demo
# NVIDIA's packages put nvcc here, and leave PATH alone.
export PATH := $(PATH):/usr/local/cuda/bin

define build_preset
	cmake --preset $(1) $(CMAKE_FLAGS)
	cmake --build --preset $(1) --parallel $(JOBS)
endef

.PHONY: build demo test sanitize lint format bench clean
.NOTPARALLEL:

build:
	scripts/install-packages build
	$(call build_preset,release)

demo: build
	rm -rf $(DEMO)
	build/voxweld simulate $(DEMO)/scan
	build/voxweld fuse $(DEMO)/scan --poses track --min-weight 3 --min-component 200 \
	  -o $(DEMO)/room.ply --trajectory $(DEMO)/path.txt --preview $(DEMO)/room.png
	@echo
	@echo "The mesh is $(CURDIR)/$(DEMO)/room.ply"
	@echo "The picture is $(CURDIR)/$(DEMO)/room.png"

test:
	scripts/install-packages build test
	scripts/install-python build-venv tests/cli/requirements.txt
	$(call build_preset,$(TEST_PRESET))
	ctest --preset $(TEST_PRESET) --parallel $(JOBS)

# The tests again, under ASan and UBSan, without CUDA.
sanitize:
	$(MAKE) test TEST_PRESET=sanitize

lint:
	scripts/install-packages build test bench lint
	scripts/install-python build-venv tests/cli/requirements.txt scripts/requirements.txt
	cmake --preset ci $(CMAKE_FLAGS)
	scripts/lint

format:
	scripts/install-packages lint
	scripts/install-python build-venv scripts/requirements.txt
	scripts/lint --format

bench:
	scripts/install-packages build bench
	scripts/install-python build-bench-venv bench/requirements.txt
	$(call build_preset,bench)
	build-bench-venv/bin/python bench/engine/run.py $(BENCH_FLAGS)

clean:
	rm -rf build build-sanitize build-venv build-bench-venv
