# `make demo`, `make test` and `make bench` need only Python 3.10 or later. Each builds its own
# environment under .venv/.

PYTHON ?= python3
VENV := .venv/main
BIN := $(VENV)/bin
TEST_TOOLS := pytest pytest-xdist hypothesis ruff mypy types-PyYAML import-linter build uv
# Without these, the tests of the optional features are skipped.
EXTRAS := c3d,gymnasium,mujoco,robots
BENCH_PEERS := casadi pylinkage psutil

.PHONY: demo test lint bench

demo: $(VENV)/installed
	$(BIN)/worm sim --out out/demo

lint: $(VENV)/test-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each core starts on its own run of tests, so one compiles the worm while another tests the rest.
test: lint
	env -u PYTHONPATH -u PYTHONDONTWRITEBYTECODE OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
	    $(BIN)/pytest --numprocesses auto --dist worksteal --ignore test/nodes --ignore test/launch
	test/run_nodes.sh

bench: $(VENV)/bench-peers
	test/on_loopback.sh $(BIN)/python -m benchmarks

$(VENV)/installed: setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch .venv/COLCON_IGNORE $@

$(VENV)/test-tools: $(VENV)/installed Makefile
	$(BIN)/pip install --quiet $(TEST_TOOLS) --editable '.[$(EXTRAS)]'
	touch $@

$(VENV)/bench-peers: $(VENV)/installed Makefile
	$(BIN)/pip install --quiet $(BENCH_PEERS) --editable '.[$(EXTRAS)]'
	touch $@
