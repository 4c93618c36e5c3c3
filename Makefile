# Each target installs what it needs into .venv and .tools. Only Python 3.11+, make and g++ are assumed.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
CUDA := $(CURDIR)/.venv/cuda
WITH_TOOLS := PATH="$(BIN):$(CUDA)/bin:$$PATH:$(CURDIR)/.tools/clang/bin"

.PHONY: demo test snapshots lint docs bench clang vsix editors test-editors test-packaging clean

# The demo prefers an nvcc that is already installed. The tests always use the pinned one.
demo: .venv/installed
	PATH="$(BIN):$$PATH:$(CUDA)/bin" sh scripts/demo.sh

test: .venv/installed
	$(WITH_TOOLS) pytest -q -n 2 --dist worksteal --ignore tests/editors --ignore tests/packaging $(ARGS)

snapshots: .venv/installed
	$(WITH_TOOLS) pytest -q tests/messages --snapshot-update

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/installed
	$(BIN)/python scripts/write_docs.py

bench: .venv/installed
	$(WITH_TOOLS) python -m benchmarks $(ARGS)

vsix: .venv/installed node_modules/.installed
	rm -rf vscode-extension/wheel
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir vscode-extension/wheel .
	npm run check
	npm run package

# The tests that compare the table of options with clang are skipped without it.
clang:
	test -x .tools/clang/bin/clang++ || micromamba create -qy -p "$(CURDIR)/.tools/clang" -c conda-forge 'clangxx>=23,<24'

editors:
	sh scripts/install_editors.sh

test-editors: vsix
	$(BIN)/python -m pip install --quiet --editable '.[editors]'
	$(WITH_TOOLS) pytest -q tests/editors $(ARGS)

test-packaging: .venv/installed
	$(WITH_TOOLS) pytest -q tests/packaging $(ARGS)

clean:
	rm -rf .venv .tools dist node_modules vscode-extension/dist vscode-extension/wheel

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python scripts/link_toolkit.py "$(CUDA)"
	touch $@

node_modules/.installed: package.json vscode-extension/package.json
	npm install --no-audit --no-fund --no-package-lock
	touch $@
