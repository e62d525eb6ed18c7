PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test

run: .venv/.installed
	$(BIN)/catlib serve $(ARGS)

test: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m catlib_dashboard.warm_up
	$(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder -rs $(ARGS)

# A stamp is written last, so an install that was cut short runs again.
.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/.installed-for-tests: .venv/.installed
	$(BIN)/python -m pip install -c constraints.txt -e ".[test]"
	touch $@
