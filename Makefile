# Many tests start a Chromium of their own and then wait for it. More threads than this only slow each other down.
TEST_THREADS ?= $(shell cores=$$(getconf _NPROCESSORS_ONLN); echo $$((cores < 4 ? cores + 1 : 4)))
PROPTEST_CASES ?= 5000

JS_TOOLS := .ci/js
JS_BIN := $(JS_TOOLS)/node_modules/.bin
JS_INSTALLED := $(JS_TOOLS)/node_modules/.package-lock.json
BENCH_INSTALLED := benches/node/node_modules/.package-lock.json
HAR_INSTALLED := tests/har/node_modules/.package-lock.json
METRO_INSTALLED := tests/metro/node_modules/.package-lock.json
SDKS_INSTALLED := tests/sdks/node_modules/.package-lock.json
VITE_INSTALLED := tests/vite/node_modules/.package-lock.json
OLDEST_INSTALLED := tests/oldest-playwright/node_modules/.package-lock.json
SHOP_BUILT := tests/sdks/dist/built
PLAYWRIGHT_INSTALLED := packages/node/node_modules/.package-lock.json
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
DEBUG_BIN := $(TARGET)/debug
DIST := $(TARGET)/dist
REAL_APPS := $(TARGET)/real-apps
REACT_NATIVE := $(TARGET)/react-native
PYTHON_BIN := $(TARGET)/python/bin
MAX_PACKAGED_BYTES := 15000000

.PHONY: help demo test test-react-native faults-react-native react-native dist check-install soak faults real-apps
.PHONY: lint lint-rust lint-js lint-python test-python python-types python-tools bench load overhead rust chromium

help:
	@echo 'make demo      catch a leak with check and an order with prove, then run five recipes, in a real Chromium'
	@echo 'make test      run every test (TEST_THREADS=$(TEST_THREADS))'
	@echo 'make test-react-native    run the mobile tests on the real inspector of React Native, and on Expo (needs micromamba)'
	@echo 'make faults-react-native  run the fault campaign on that inspector (WINDOWS=1000 SEED=1)'
	@echo 'make soak      run the simulation and the property tests at length (WINDOWS=100000 SEED=1 PROPTEST_CASES=$(PROPTEST_CASES))'
	@echo 'make faults    try to make `complete` lie, with random flows and faults (WINDOWS=2000 SEED=1)'
	@echo 'make real-apps record three real web apps behind a logging proxy, and compare (needs Python 3.11)'
	@echo 'make lint      run rustfmt, clippy (also on each feature alone), rustdoc, ESLint, tsc, ruff and mypy'
	@echo 'make bench     measure what one request costs, the memory of a journal, and the filter of a report'
	@echo 'make load      send synthetic load through the pipeline, and check its targets (ARGS=config/load/linear.toml)'
	@echo 'make overhead  time the start and end of a window, and the slowdown of an observed page'
	@echo 'make dist      write the npm packages and the wheel for this platform to target/dist'
	@echo 'make check-install  try those in fresh projects with no Rust, and install the last commit with Cargo'

demo: rust chromium $(PLAYWRIGHT_INSTALLED)
	cargo build --locked
	NETPROOF_BINARY="$(DEBUG_BIN)/netproof" node packages/node/demo/main.mjs
	cargo run --locked --example demo

test: rust chromium $(JS_INSTALLED) $(HAR_INSTALLED) $(METRO_INSTALLED) $(PLAYWRIGHT_INSTALLED) $(OLDEST_INSTALLED) $(SHOP_BUILT) $(VITE_INSTALLED)
	RUST_TEST_THREADS=$(TEST_THREADS) cargo test --locked --workspace --no-fail-fast
	NETPROOF_BINARY="$(DEBUG_BIN)/netproof" npm test --prefix packages/node -- --workers=$(TEST_THREADS)
	$(MAKE) test-python

$(SHOP_BUILT): $(SDKS_INSTALLED) $(wildcard tests/sdks/shop/*.js tests/sdks/shop/sdks/*.js)
	npm run build --prefix tests/sdks
	touch $@

test-react-native: rust chromium react-native
	REACT_NATIVE="$(REACT_NATIVE)" cargo test --locked --workspace --test netproof react_native:: -- --ignored --test-threads=$(TEST_THREADS)

faults-react-native: rust react-native
	REACT_NATIVE="$(REACT_NATIVE)" WINDOWS=$(or $(WINDOWS),1000) cargo test --locked --workspace --test netproof react_native::campaign -- --ignored --nocapture

react-native: $(METRO_INSTALLED)
	$(MAKE) --directory tests/react_native/app --file build.mk OUT="$(REACT_NATIVE)"

dist: rust
	rm -rf "$(DIST)"
	packages/python/pack "$(DIST)"
	packages/node/pack "$(TARGET)/release/netproof" "$(DIST)"
	@for package in "$(DIST)"/*; do \
		bytes=$$(wc -c <"$$package"); echo "$${package##*/} has $$bytes bytes, and may have $(MAX_PACKAGED_BYTES)."; \
		[ $$bytes -le $(MAX_PACKAGED_BYTES) ] || exit; \
	done

check-install: dist chromium
	.ci/check-npm "$(DIST)"
	.ci/check-wheel "$(DIST)"
	.ci/check-cargo

soak: rust
	cargo test --locked --config profile.dev.opt-level=1 -p netproof-actors --lib simulation::soak -- --ignored --nocapture
	PROPTEST_CASES=$(PROPTEST_CASES) cargo test --locked --workspace --lib

faults: rust chromium
	cargo test --locked --test netproof faults::long_campaign -- --ignored --nocapture

real-apps: rust chromium $(REAL_APPS)/installed $(SHOP_BUILT)
	REAL_APPS="$(REAL_APPS)" cargo test --locked --test netproof real_apps:: -- --ignored --nocapture --test-threads=1

$(REAL_APPS)/installed: tests/real_apps/requirements.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	cd $(@D) && bin/mkdocs new manual && bin/mkdocs build --config-file manual/mkdocs.yml --theme readthedocs
	cd $(@D) && mkdir notebooks && cd notebooks && ../bin/jupyter-lite build --output-dir site
	touch $@

lint: lint-rust lint-js lint-python

lint-rust: rust
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	for features in '' cli mcp recipes report; do \
		cargo clippy --locked --package netproof --no-default-features --features "$$features" -- -D warnings || exit; \
	done
	RUSTDOCFLAGS='-D warnings' cargo doc --locked --workspace --no-deps

lint-js: $(JS_INSTALLED) $(PLAYWRIGHT_INSTALLED) $(SDKS_INSTALLED) $(VITE_INSTALLED)
	$(JS_BIN)/eslint --config $(JS_TOOLS)/eslint.config.js --max-warnings 0 --no-error-on-unmatched-pattern actors/src examples packages/node src tests/metro/*.js tests/sdks/shop tests/sdks/signup tests/sdks/*.js tests/vite/app
	$(JS_BIN)/tsc --project $(JS_TOOLS)
	$(JS_BIN)/tsc --project packages/node
	$(JS_BIN)/tsc --project packages/node/tsconfig.example.json
	node packages/node/write-types.mjs --check
	$(JS_BIN)/tsc --project tests/sdks
	$(JS_BIN)/tsc --project tests/vite

lint-python: python-tools
	cd packages/python && $(PYTHON_BIN)/ruff check --no-cache && $(PYTHON_BIN)/ruff format --no-cache --check
	cd packages/python && $(PYTHON_BIN)/mypy --cache-dir $(PYTHON_BIN)/../mypy-cache

test-python: chromium python-tools
	@.ci/ensure-chromedriver
	cd packages/python && NETPROOF_BINARY="$(DEBUG_BIN)/netproof" PYTHONPATH="$$PWD/src" PYTEST_PLUGINS=netproof.pytest_plugin \
		SE_OFFLINE=true $(PYTHON_BIN)/pytest $(ARGS)

python-types:
	python3 packages/python/generate_types.py >packages/python/src/netproof/_types.py

python-tools: $(PYTHON_BIN)/installed
$(PYTHON_BIN)/installed: packages/python/requirements.txt
	python3 -m venv --clear $(dir $(@D))
	$(@D)/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

bench: rust chromium $(BENCH_INSTALLED)
	cargo bench --locked --bench assert --bench cost --bench journal
	cargo build --locked --release
	node benches/node/report.js $(TARGET)/release/netproof

overhead: rust chromium $(METRO_INSTALLED) $(BENCH_INSTALLED) $(REAL_APPS)/installed
	REAL_APPS="$(REAL_APPS)" cargo bench --locked --bench overhead

load: rust
	cargo bench --locked --bench load -- $(ARGS)

rust:
	@command -v cargo >/dev/null || { echo 'cargo is missing. Install Rust 1.95 or later: https://rustup.rs' >&2; exit 1; }

chromium:
	@.ci/ensure-chromium

%/node_modules/.package-lock.json: %/package.json %/package-lock.json
	@command -v npm >/dev/null || { echo 'npm is missing. Install Node.js 20 or later: https://nodejs.org' >&2; exit 1; }
	npm ci --prefix $* --ignore-scripts
