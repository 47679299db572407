# Each target first installs the packages that it lacks. To pass settings to CMake:
#   make test CMAKE_FLAGS=-DVOXWELD_CUDA=OFF
CMAKE_FLAGS ?=
TEST_PRESET ?= test
JOBS ?= $(shell nproc)

DEMO := build/demo
# The presets leave the Python package out, since it needs this environment.
PYTHON_FLAGS := -DVOXWELD_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/build-venv/bin/python
# Where PCL is not installed, the tests and benchmarks of its adapter take these headers.
PCL_FLAGS := -DVOXWELD_PCL_FALLBACK=$(CURDIR)/build-pcl/include
TEST_REQUIREMENTS := tests/cli/requirements.txt tests/python/requirements.txt

define build_preset
	cmake --preset $(1) $(2) $(CMAKE_FLAGS)
	cmake --build --preset $(1) --parallel $(JOBS)
endef

.PHONY: build demo wheel test test-wheel test-packages sanitize lint format bench clean
.NOTPARALLEL:

build:
	scripts/install-packages build
	$(call build_preset,release)

demo: build
	rm -rf $(DEMO)
	build/voxweld simulate $(DEMO)/scan
	build/voxweld fuse $(DEMO)/scan --poses track -o $(DEMO)/room.glb \
	  --trajectory $(DEMO)/path.txt --preview $(DEMO)/room.png
	@echo
	@echo "The model is $(CURDIR)/$(DEMO)/room.glb"
	@echo "The picture is $(CURDIR)/$(DEMO)/room.png"

# A wheel in dist/ that carries its native libraries. With CMake's own name for the compiler, ccache
# has its objects.
wheel:
	scripts/install-packages build python
	scripts/install-python build-venv python/requirements.txt
	rm -rf build-wheel dist
	CXX="$${CXX:-c++}" CMAKE_ARGS="$(CMAKE_FLAGS)" build-venv/bin/pip wheel --no-deps \
	  --no-build-isolation --config-settings build-dir=build-wheel --wheel-dir build-wheel .
	PATH="$(CURDIR)/build-venv/bin:$$PATH" auditwheel repair --wheel-dir dist build-wheel/*.whl

test:
	scripts/install-packages build python test
	scripts/install-python build-venv $(TEST_REQUIREMENTS)
	scripts/fetch-pcl-headers build-pcl
	$(call build_preset,$(TEST_PRESET),$(PYTHON_FLAGS) $(PCL_FLAGS))
	ctest --preset $(TEST_PRESET) --parallel $(JOBS)

# Installs the wheel into a fresh environment outside the checkout, and uses it.
test-wheel: wheel
	scripts/test-packages dist/*.whl

# Also runs the package's tests there, and installs the last commit by its git URL.
test-packages: wheel
	CMAKE_ARGS="$(CMAKE_FLAGS)" scripts/test-packages dist/*.whl --all

# The tests again, under ASan and UBSan, without CUDA or the Python package.
sanitize:
	$(MAKE) test TEST_PRESET=sanitize PYTHON_FLAGS=

lint:
	scripts/install-packages build python test bench lint
	scripts/install-python build-venv $(TEST_REQUIREMENTS) scripts/requirements.txt
	scripts/fetch-pcl-headers build-pcl
	cmake --preset ci $(PYTHON_FLAGS) $(PCL_FLAGS) $(CMAKE_FLAGS)
	scripts/lint

format:
	scripts/install-packages python lint
	scripts/install-python build-venv scripts/requirements.txt
	scripts/lint --format

bench:
	scripts/install-packages build python bench
	scripts/install-python build-venv tests/python/requirements.txt
	scripts/install-python build-bench-venv bench/requirements.txt
	scripts/fetch-pcl-headers build-pcl
	$(call build_preset,bench,$(PYTHON_FLAGS) $(PCL_FLAGS))
	build-bench-venv/bin/python bench/engine/run.py $(BENCH_FLAGS)
	PYTHONPATH=build/python build-bench-venv/bin/python bench/python/against_open3d.py
	PYTHONPATH=build/python build-bench-venv/bin/python bench/python/call_overhead.py
	PYTHONPATH=build/python build-bench-venv/bin/python bench/python/track_numpy.py

clean:
	rm -rf build build-ci build-sanitize build-venv build-bench-venv build-pcl build-wheel dist
