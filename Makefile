# `make demo`, `make test` and `make lint` each set up what they need, in .venv.

# The first Python that is new enough, unless one is named: make demo PYTHON=/opt/bin/python3
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
# A folder of public data (slack/, github/, series/, exports/). Without it, the tests that read them are left out.
DATA ?=
# Where the tests' Pulse stores: sqlite, or postgres on a throwaway server. The replicas' tests run either way.
DATABASE ?= sqlite
# More for pytest, such as a folder of tests.
PYTEST ?=

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
TEST = $(BIN)/pytest --numprocesses auto --dist worksteal --database=$(DATABASE) $(if $(DATA),--data="$(DATA)")
# The tests start Pulse hundreds of times, and each start would compile it afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow chaos lint eval cost bench fixture constraints

demo: .venv/has-pulse
	@exec $(BIN)/pulse demo

test: .venv/has-test
	$(TEST) -m "not slow" $(PYTEST)

# Fault runs, installs, restores and whatever else takes long; tests/conftest.py has the list.
test-slow: .venv/has-test
	$(TEST) -m slow $(PYTEST)

# The fault runs at full length. SEED=7 deals other moments; SMALL_DISK=/mnt/tiny is really filled.
chaos: .venv/has-test
	$(BIN)/pytest tests/chaos/test_faults.py --full --capture=no --verbose --tb=short \
		$(if $(SEED),--seed=$(SEED)) $(if $(SMALL_DISK),--small-disk="$(SMALL_DISK)") $(PYTEST)

# mypy follows the evals and the benchmarks into the test tools.
lint: .venv/has-lint .venv/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy --config-file client/pyproject.toml
	$(BIN)/lint-imports

# ONLY="cost_spike healthy_goal" picks situations. BY_HAND=1, or a folder, makes you the model.
eval: .venv/has-test
	@exec $(BIN)/python -m evals $(if $(BY_HAND),--by-hand="$(BY_HAND)") $(ONLY)

cost: .venv/has-test
	@exec $(BIN)/python -m benchmarks.agent_cost

# About a quarter of an hour, on a Linux machine that is doing nothing else. SEED=7 repeats a run's inputs.
# ONLY="reports storms" picks parts; `python -m benchmarks.speed --help` lists them.
bench: .venv/has-test
	@exec $(BIN)/python -m benchmarks.speed $(if $(SEED),--seed=$(SEED)) $(if $(ONLY),--only $(ONLY))

# After each new migration: a filled store of that schema, which every later Pulse is tested against.
fixture: .venv/has-test
	$(BIN)/python -m tests.storage.release

# Moves every pin to the newest version that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	build/pins/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	$(if $(PYTHON),,$(error Pulse needs Python 3.11 or later; install it, or name it with PYTHON=))
	$(PYTHON) -m venv .venv

.venv/has-pulse: pyproject.toml constraints.txt client/pulse/__init__.py | $(BIN)/pip
	@echo "Installing Pulse in .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/has-test .venv/has-lint: .venv/has-%: .venv/has-pulse
	@echo "Installing the $* tools in .venv"
	@$(INSTALL) --editable '.[$*]'
	@touch $@
