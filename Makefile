PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
ARGS ?=
LOCK = uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) --generate-hashes --no-annotate \
	--custom-compile-command "make lock" pyproject.toml

.PHONY: run install install-dev test lint lock

# Serve on 127.0.0.1:8000, without TensorFlow.
run: install
	.venv/bin/lesionseg serve $(ARGS)

install: .venv/.installed

# Training, tests and linters live in an environment of their own.
install-dev: .venv-dev/.installed

test: install-dev
	.venv-dev/bin/pytest $(ARGS)

lint: install-dev
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy

# Needs uv. Add ARGS=--upgrade to move to newer versions.
lock:
	$(LOCK) --extra train --group dev -o requirements/dev.txt $(ARGS)
	$(LOCK) -c requirements/dev.txt -o requirements/serve.txt

.venv/.installed: requirements/serve.txt pyproject.toml
.venv-dev/.installed: requirements/dev.txt pyproject.toml
.venv/.installed: WHEELS_ONLY = --only-binary :all: --no-binary pyjpegls
.venv/.installed .venv-dev/.installed:
	@$(or $(shell command -v $(PYTHON)),python3) deploy/check_platform.py
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-deps $(WHEELS_ONLY) -r $(filter requirements/%,$^)
	$(@D)/bin/pip install --quiet --no-deps -e .
	touch $@
