# Each target installs what it needs, into the user's cache. See docs/building.md.

PYTHON := "$${PAIRBENCH_PYTHON:-python3}"
PROVIDE := $(PYTHON) -EsB tools/bootstrap/provide.py
BENCH := build/bench
COMPILE_LOCK := pip compile --quiet --universal --python-version 3.11 --fork-strategy fewest \
	--generate-hashes --custom-compile-command 'make lock' $(LOCK_FLAGS)

# Set on make's command line only, so that a stray variable cannot narrow `make test`.
ONLY :=

.PHONY: demo test lint format schemas wheel bench-env lock

demo:
	tools/bazel run //tools:benchmark_history -- demo

test:
	@dev=$$($(PROVIDE) dev) && tools=$$($(PROVIDE) checks) && \
	"$$dev/bin/python" -B tools/checks/run_checks.py --tools "$$tools/bin" \
		$(addprefix --only=,$(ONLY)) $(CHECKS)

lint:
	@$(MAKE) --no-print-directory test CHECKS='ruff ruff-format mypy layers buildifier actionlint'

format:
	@dev=$$($(PROVIDE) dev) && tools=$$($(PROVIDE) checks) && \
	"$$dev/bin/ruff" check --quiet --fix-only && \
	"$$dev/bin/ruff" format && \
	"$$tools/bin/buildifier" -lint=fix -r .

schemas:
	tools/bazel run //tools/schemas:update

# The wheel is built from the sdist, which shows that the sdist is complete.
wheel:
	rm -rf dist
	dev=$$($(PROVIDE) dev) && "$$dev/bin/python" -I -m build --no-isolation

bench-env: wheel
	$(PYTHON) -m venv $(BENCH)
	$(BENCH)/bin/python -m pip install --quiet --require-hashes -r requirements/bench.txt
	$(BENCH)/bin/python -m pip install --quiet --no-deps --force-reinstall dist/*.whl
	hyperfine=$$($(PROVIDE) hyperfine) && ln -sf "$$hyperfine/bin/hyperfine" $(BENCH)/bin/
	ln -sfn ../../benchmarks $(BENCH)/benchmarks

lock:
	dev=$$($(PROVIDE) dev) && \
	"$$dev/bin/uv" $(COMPILE_LOCK) pyproject.toml -o requirements/runtime.txt && \
	for group in installer test; do \
		"$$dev/bin/uv" $(COMPILE_LOCK) --group $$group -o requirements/$$group.txt || exit; \
	done && \
	for group in bench dev; do \
		"$$dev/bin/uv" $(COMPILE_LOCK) pyproject.toml --group $$group \
			-c requirements/runtime.txt -o requirements/$$group.txt || exit; \
	done
