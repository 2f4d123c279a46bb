PYTHON ?= python3
BIN := .venv/bin
PACKAGES := bus agents broker adapters orchestrator dome
BENCHMARKS := $(sort $(wildcard benchmarks/*.py))

.PHONY: demo test system-test docs-test lint bench compose-test board-test field-test gazebo-test ros2-board-test

demo: .venv/.core ## Set up, and run the paper's scenario
	$(BIN)/dome run paper

# The module that is left out can be imported only by Gazebo's own Python.
test: .venv/.dev
	$(BIN)/pytest --doctest-modules $(PACKAGES) --ignore adapters/dome_adapters/gazebo/simulator.py
	$(BIN)/pytest -n auto -m "not system"

# These need Chromium, Mosquitto and root; .ci/run lists the packages.
system-test: .venv/.dev
	$(BIN)/pytest -m system

docs-test: .venv/.dev
	$(BIN)/pytest tests/docs/check_docs.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench ## Every published speed figure; it wants a quiet machine
	set -e; for script in $(BENCHMARKS); do echo "== $$script"; $(BIN)/python $$script; done

# These need root on Debian 12. They install what they use.
compose-test: .venv/.dev
	deploy/checks/with-docker.sh $(BIN)/pytest tests/deploy/check_compose.py

board-test: .venv/.dev
	deploy/checks/with-qemu.sh $(BIN)/pytest -s tests/deploy/check_boards.py

field-test: .venv/.dev
	$(BIN)/pytest -s tests/field/check_outage.py tests/field/check_separation.py

gazebo-test: .venv/.dev
	deploy/checks/with-gazebo.sh $(BIN)/pytest -s tests/adapters/check_gazebo.py

ros2-board-test: .venv/.dev
	deploy/checks/with-arm-ros2.sh $(BIN)/pytest -s tests/adapters/check_ros2_board.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@ .venv/.core
