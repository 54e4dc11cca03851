PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEMO := runs/demo
WORKERS ?= 2

.PHONY: install demo test check lint smoke speed footprint leaderboard verify lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

# Stirring has only its baselines here: `calibrator` alone would take seven minutes.
demo: $(INSTALLED)
	$(BIN)/guiderail bench stir cartpole wipe pendulum suitcase --out $(DEMO) --workers $(WORKERS) \
		--agent perceptor-dynamics --agent null-space --agent sdn \
		--agent bc --agent expert --agent random > /dev/null
	$(BIN)/guiderail explain wipe --agent null-space --runs $(DEMO)
	$(BIN)/guiderail report $(DEMO) --html $(DEMO)/site

# The test processes fill the cores, so more threads in each would only wait on one another.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup
test: $(INSTALLED)
	$(PYTEST)

check: lint
	$(PYTEST) --quiet -m "not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the wheel under PYTHON, and uses it. RESOLUTION=lowest-direct takes the declared lower
# bounds, and TORCH=no leaves out torch, whose build on Linux is several gigabytes.
RESOLUTION ?= highest
SMOKE := runs/smoke
smoke: $(INSTALLED)
	rm -rf $(SMOKE)
	$(BIN)/python -m build --outdir $(SMOKE) > /dev/null
	$(BIN)/uv venv --quiet --python $(PYTHON) $(SMOKE)/venv
	echo $(if $(filter no,$(TORCH)),torch) > $(SMOKE)/excluded.txt
	$(BIN)/uv pip install --quiet --python $(SMOKE)/venv --resolution $(RESOLUTION) \
		--excludes $(SMOKE)/excluded.txt -r pyproject.toml --extra cluster $(SMOKE)/*.whl
	cd $(SMOKE) && venv/bin/python $(CURDIR)/tests/smoke.py

# The peers need an older MuJoCo, so they get an environment of their own.
.peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet -r $<
	touch $@

speed: $(INSTALLED) .peers/installed
	$(BIN)/python benchmarks/wiping.py .peers/bin/python
	$(BIN)/python benchmarks/cartpole.py .peers/bin/python
	$(BIN)/python benchmarks/constraints.py
	$(BIN)/python benchmarks/conditions.py
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/logic.py
	$(BIN)/python benchmarks/cutting.py
	$(BIN)/python benchmarks/liquids.py .peers/bin/python

footprint: $(INSTALLED)
	$(BIN)/python benchmarks/footprint.py

# Runs the rows that are missing, and rewrites the page.
leaderboard: $(INSTALLED)
	$(BIN)/guiderail bench all --seeds 5 --workers $(WORKERS) --out leaderboards/results
	$(BIN)/guiderail report leaderboards/results --markdown leaderboards/README.md

# Reruns one committed row of each task.
verify: $(INSTALLED)
	for row in leaderboards/results/*/expert/seed-0.json; do $(BIN)/guiderail verify $$row || exit; done

# Pins what pyproject.toml's ranges give today. torch's own requirements differ by platform and
# build, so they are left to pip.
lock:
	rm -rf .venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 -e ".[dev]"
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -viE '^(nvidia|cuda|triton)' \
		> requirements.lock
