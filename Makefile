# The targets for a clone: installing, testing and benchmarks. Those that every workspace has are in workspace.mk.

PYTHON ?= python3
BIN := .venv/bin
WARDRISK := $(BIN)/wardrisk
SETUP := .venv/installed
DEV_SETUP := .venv/installed-dev
BENCHMARKS ?= accuracy meds_tab network_fit network_search network_predict network_scaling grid logistic bootstrap features commands mimic_scale database

include workspace.mk

.PHONY: install test test-slow lint bench pins

install: $(SETUP) ## Install into .venv; the other targets do so when they need to

$(SETUP): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wardrisk needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	$(BIN)/python -m wardrisk.training.compile
	@touch $@

$(DEV_SETUP): $(SETUP) requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@

test: $(DEV_SETUP) ## Run the quick tests
	$(BIN)/pytest -n auto --dist loadfile $(ARGS)

test-slow: $(DEV_SETUP) ## Run the end-to-end tests, which need Chromium and PostgreSQL
	$(BIN)/pytest -n auto --dist loadfile -m slow $(ARGS)

lint: $(DEV_SETUP) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(DEV_SETUP) ## Time wardrisk against other tools; BENCHMARKS=logistic picks one
	@for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

pins: ## Pin the dependencies again, with uv
	uv pip compile pyproject.toml $(PIN) -o requirements.txt
	uv pip compile pyproject.toml $(PIN) --all-extras --constraint requirements.txt -o requirements-dev.txt

PIN := --quiet --universal --python-version 3.11 --no-header --no-annotate
