PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
DEMO := runs/demo
BOARD := $(BIN)/guiderail bench --out leaderboards/results

.PHONY: install demo test lint speed leaderboard lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

demo: $(INSTALLED)
	$(BIN)/guiderail bench wipe --out $(DEMO) --overwrite \
		--agent null-space --agent force-feedback --agent bc --agent zero --agent expert
	$(BIN)/guiderail explain wipe --agent null-space --runs $(DEMO)
	$(BIN)/guiderail video wipe --agent null-space --runs $(DEMO) --out $(DEMO)/wipe.mp4

test: $(INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers need an older MuJoCo, so they get an environment of their own.
.peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .peers
	.peers/bin/pip install --quiet -r $<
	touch $@

speed: $(INSTALLED) .peers/installed
	$(BIN)/python benchmarks/wiping.py .peers/bin/python
	$(BIN)/python benchmarks/cartpole.py .peers/bin/python
	$(BIN)/python benchmarks/constraints.py
	$(BIN)/python benchmarks/logic.py
	$(BIN)/python benchmarks/cutting.py
	$(BIN)/python benchmarks/liquids.py .peers/bin/python

# Runs the rows that are missing, and rewrites the page.
leaderboard: $(INSTALLED)
	$(BOARD) wipe wipe-curved --seeds 5 \
		--agent null-space --agent force-feedback --agent bc --agent expert --agent random --agent zero
	$(BOARD) wipe-curved --seeds 5 --agent surface --agent constraint-aware
	$(BOARD) wipe wipe-curved --agent ppo-projected --agent ppo --agent sac
	$(BOARD) wipe --agent ppo-lagrangian
	$(BOARD) pendulum --agent ppo-shielded
	$(BOARD) pendulum suitcase --seeds 5 \
		--agent sdn --agent mdn --agent bc --agent expert --agent random --agent zero
	$(BOARD) pendulum suitcase --agent ppo --agent sac
	$(BOARD) cartpole go-to-pose collect-wood --seeds 5 --agent expert --agent random --agent zero
	$(BOARD) go-to-pose collect-wood --seeds 5 --agent bc
	$(BOARD) cartpole go-to-pose collect-wood
	$(BOARD) stir pour --seeds 5 --agent expert
	$(BOARD) stir pour
	$(BOARD) inspect --agent ppo
	$(BOARD) inspect --seeds 5 \
		--agent program --agent sdn --agent mdn --agent bc --agent expert --agent random --agent zero
	$(BOARD) cut --agent ppo --agent sac
	$(BOARD) cut --seeds 5 --agent edge-follower --agent force-threshold --agent dmp \
		--agent bc --agent expert --agent random --agent zero
	$(BIN)/guiderail report leaderboards/results --markdown leaderboards/README.md

# Pins what pyproject.toml's ranges give today. torch's own requirements differ by platform and
# build, so they are left to pip.
lock:
	rm -rf .venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 -e ".[dev]"
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -viE '^(nvidia|cuda|triton)' \
		> requirements.lock
