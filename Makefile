PYTHON ?= python$(file <.python-version)
VENV ?= .venv
EXTRAS ?= dev
WORKERS ?= 3

.PHONY: demo test lint install

demo: $(VENV)/.installed
	$(VENV)/bin/conflictgis demo

test: $(VENV)/.installed-$(EXTRAS)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(VENV)/bin/pytest -n $(WORKERS) --dist loadfile $(PYTEST_ARGS)

lint: $(VENV)/.installed-$(EXTRAS)
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	VENV=$(abspath $(VENV)) scripts/typecheck
	VENV=$(abspath $(VENV)) scripts/check-imports

install: $(VENV)/.installed-$(EXTRAS)

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-$(EXTRAS): pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable '.[$(EXTRAS)]'
	touch $@ $(VENV)/.installed
