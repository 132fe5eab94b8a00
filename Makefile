PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.txt --editable

.PHONY: demo test fuzz lint wheel-test git-test image-test requirements

demo: .venv/.predict
	$(BIN)/python predict.py -i sample -o build/demo --model pan25
	$(BIN)/python scripts/show_solutions.py sample build/demo
	$(BIN)/stylebreak analyze sample/essay.md --html build/demo/report.html
	$(BIN)/stylebreak analyze sample/class --html build/demo/class --csv build/demo/class.csv
	$(BIN)/stylebreak verify sample/class/nadia.md sample/class/tomas.txt sample/class/owen.txt \
	  --known sample/known --html build/demo/verify.html

test: .venv/.dev
	$(BIN)/pytest -q -n 2 --dist loadfile

fuzz: .venv/.dev
	$(BIN)/pytest -q --hypothesis-profile fuzz tests/test_fuzz.py tests/test_segments.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-test: .venv/.predict
	rm -rf build/wheel
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir build/wheel .
	scripts/test_install.sh build/wheel/*.whl

# Installs the last commit, not the working tree.
git-test:
	scripts/test_install.sh git+file://$(CURDIR)

# Builds and runs both images without a Docker engine. Needs root, buildah and debootstrap.
image-test:
	scripts/test_image.sh cpu cuda

# Which CUDA libraries torch needs depends on its build, so torch itself pins those.
requirements: .venv/.dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
	  --custom-compile-command "make requirements" pyproject.toml --output-file requirements.txt
	sed -i.old -E '/^(nvidia-|cuda-|triton)/d' requirements.txt && rm requirements.txt.old

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.predict: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.dev: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) ".[train,compare,ray,dev]"
	touch $@ .venv/.predict
