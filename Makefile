PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

ifneq ($(wildcard ../shared/data/mirror),)
export MACAU_MIRROR ?= $(abspath ../shared/data/mirror)
endif

.PHONY: run test test-browser test-rest lint requirements

run: $(READY)
	$(BIN)/macau-explorer serve $(ARGS)

# The browser tests often wait, so the others run beside them.
test: $(READY)
	@# Tests start hundreds of processes, which PYTHONDONTWRITEBYTECODE would have each compile the package.
	$(BIN)/python -m compileall -q macau_explorer engine components pages
	$(if $(ARGS),$(BIN)/pytest $(ARGS),$(MAKE) --jobs 2 --keep-going test-browser test-rest)

test-browser: $(READY)
	$(BIN)/pytest -q tests/browser

test-rest: $(READY)
	$(BIN)/pytest -q --ignore tests/browser

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

requirements: $(READY)
	$(BIN)/uv pip compile pyproject.toml --universal --python-version 3.11 --no-annotate --quiet \
		--custom-compile-command "make requirements" --output-file requirements.txt

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--requirement requirements.txt --editable '.[dev,dask]'
	touch $@
