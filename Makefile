PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# Rendering; building the ROS messages; the RealSense and SpaceMouse libraries.
PACKAGES := libvulkan1 mesa-vulkan-drivers g++ make python3-dev python3-venv libusb-1.0-0 libhidapi-hidraw0
TEST_PACKAGES := iproute2 chromium xvfb xdotool blender-data
# A sourced ROS 2 brings its own rclpy, and some Python packages that the venv must see.
EXTRAS := dev,hardware,minihack,atari,warp,ray$(if $(ROS_DISTRO),,,ros)
VENV_OPTIONS := $(if $(ROS_DISTRO),--system-site-packages)
INSTALLED := .venv/installed-$(or $(ROS_DISTRO),wheels)
# Their devices run against the wall clock, so the other checks get only the CPU that these leave idle.
REAL_TIME_TESTS := tests/drivers tests/ros
WHEN_IDLE := chrt --idle 0

apt_install = missing=$$(for p in $(1); do dpkg-query -Wf '$${Status}' $$p 2>/dev/null | grep -q 'ok installed' || echo $$p; done); \
	if [ -n "$$missing" ]; then $(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq $$missing; fi

.PHONY: demo test lint test-stepped test-real-time install packages test-packages
MAKEFLAGS += --no-print-directory

demo: install
	$(BIN)/rohil hil run:=runs/demo

test:
	$(MAKE) --jobs=2 install test-packages
	@echo "Three parts run side by side for some minutes. Each prints when it ends."
	$(MAKE) --jobs=3 --keep-going --output-sync=target lint test-stepped test-real-time

lint: install
	$(BIN)/python -m ruff check
	$(BIN)/python -m ruff format --check
	$(WHEN_IDLE) $(BIN)/python -m mypy
	$(WHEN_IDLE) $(BIN)/lint-imports

test-stepped: install test-packages
	$(WHEN_IDLE) $(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(addprefix --ignore=,$(REAL_TIME_TESTS))

test-real-time: install test-packages
	$(BIN)/python -m pytest $(REAL_TIME_TESTS)

install: $(INSTALLED)

packages:
	@$(call apt_install,$(PACKAGES))

test-packages: packages
	@$(call apt_install,$(TEST_PACKAGES))

# uv is many times faster than pip, but pip chooses torch: its settings may name a build without CUDA.
# Without byte-code, each command compiles torch anew: once, or every time where Python may not write it.
# The messages' build would take this make's --jobs for its own, so it is not shown them.
$(INSTALLED): pyproject.toml constraints.txt | packages
	$(if $(filter-out $@,$(wildcard .venv/installed-*)),$(error .venv was made for another ROS: remove it, or use a shell like the one that made it))
	$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(BIN)/pip install --constraint constraints.txt --no-deps torch uv
	$(BIN)/uv pip install --python .venv --compile-bytecode --constraint constraints.txt --editable '.[$(EXTRAS)]'
	MAKEFLAGS= $(BIN)/python -m rohil.prepare
	touch $@
