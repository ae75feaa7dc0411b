SHELL := bash
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/ready

# DVC's stages run the `python` on PATH.
export PATH := $(BIN):$(PATH)
export UV_SYSTEM_CERTS := 1

.PHONY: repro test test-gpu lint lock install

repro: $(READY)
	.venv/bin/dvc repro

# Two tests run at a time, so idle OpenMP threads must sleep and not spin.
test: $(READY)
	OMP_WAIT_POLICY=passive .venv/bin/pytest -n 2 --dist worksteal

test-gpu: $(READY)
	.venv/bin/pytest -m gpu
	.venv/bin/boostbench speed --only gpu --only networks
	time .venv/bin/boostbench stage plan fetch run publish --profile cifar100-fast
	time .venv/bin/boostbench stage plan fetch run publish --profile cifar100-short

lint: $(READY)
	.venv/bin/ruff check algorithms bench docs tests
	.venv/bin/ruff format --check algorithms bench tests
	.venv/bin/mypy
	.venv/bin/dvc status -q datasets.dvc || { echo "Run: dvc commit -f datasets.dvc"; exit 1; }

lock: $(READY)
	.venv/bin/uv pip compile -q pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock

install: $(READY)

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -q uv==0.14.0
	.venv/bin/uv pip install --python .venv --compile-bytecode -r requirements.lock -e .
	touch $@
