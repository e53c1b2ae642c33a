PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# Rendering; building the ROS messages; the RealSense and SpaceMouse libraries.
PACKAGES := libvulkan1 mesa-vulkan-drivers g++ make python3-dev python3-venv libusb-1.0-0 libhidapi-hidraw0
# A sourced ROS 2 brings its own rclpy, and some Python packages that the venv must see.
EXTRAS := dev,hardware$(if $(ROS_DISTRO),,,ros)
VENV_OPTIONS := $(if $(ROS_DISTRO),--system-site-packages)
INSTALLED := .venv/installed-$(or $(ROS_DISTRO),wheels)
# Their devices run against the wall clock, so they get the machine to themselves.
REAL_TIME_TESTS := tests/app/test_bench.py tests/app/test_setting_up.py tests/drivers tests/ros

.PHONY: demo test install system
.NOTPARALLEL:

demo: install
	$(BIN)/rohil hil run:=runs/demo

test: PACKAGES += chromium xvfb xdotool blender-data
test: install
	$(BIN)/python -m ruff check
	$(BIN)/python -m ruff format --check
	$(BIN)/python -m mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(addprefix --ignore=,$(REAL_TIME_TESTS))
	$(BIN)/python -m pytest $(REAL_TIME_TESTS)

install: system $(INSTALLED)

system:
	@missing=$$(for p in $(PACKAGES); do dpkg-query -Wf '$${Status}' $$p 2>/dev/null | grep -q 'ok installed' || echo $$p; done); \
	if [ -n "$$missing" ]; then $(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq $$missing; fi

$(INSTALLED): pyproject.toml constraints.txt
	$(if $(filter-out $@,$(wildcard .venv/installed-*)),$(error .venv was made for another ROS: remove it, or use a shell like the one that made it))
	$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[$(EXTRAS)]'
	$(BIN)/python -m rohil.prepare
	touch $@
