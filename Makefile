SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
export PATH := $(CURDIR)/.tools/base/bin:$(PATH)

TESTS ?= kit/test/**/*.test.js packaging/test/*.test.js e2e/tests/**/*.test.js
SCENARIO ?= steady
# Load tests and benchmarks measure the build that is handed out, unless LAPGATE_BIN names another.
MEASURED_BIN = $(or $(LAPGATE_BIN),$(or $(CARGO_TARGET_DIR),target)/dist/lapgate)

.PHONY: help tools build test test-rust test-node test-compat test-cluster crd lint licences views auto measured-bin load bench chaos soak fuzz dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: ## Install what the tests need (Node, Redis, Valkey, k6, Chromium, nginx)
	@e2e/install-tools

# With --tests, features resolve as they do for `cargo test`, so nothing is compiled twice.
build: ## Build the debug binaries
	cargo build --workspace --bins --tests

test: test-rust test-node ## Run the Rust tests, then the end-to-end tests

test-rust: tools ## Run the Rust tests
	cargo test --workspace

test-node: tools build ## Run the end-to-end tests, or only TESTS=FILE...
	set -f; node --test --test-concurrency=2 --test-timeout=600000 --test-reporter=spec $(TESTS)

test-compat: tools $(if $(LAPGATE_BIN),,build) ## Test against each release: mixed fleets, upgrade and rollback
	e2e/compat/run

test-cluster: tools $(if $(LAPGATE_BIN),,build) ## Test the image, chart and operator on a throw-away Kubernetes (as root)
	e2e/cluster/run

crd: ## Regenerate the chart's CRDs from their Rust types
	crd=$$(cargo run -q -p lapgate-operator -- crd); echo "$$crd" >charts/lapgate/files/crd.yaml
	crd=$$(cargo run -q -p lapgate-operator -- crd agentrealms); echo "$$crd" >charts/lapgate/files/realm-crd.yaml

lint: tools licences ## Run rustfmt, clippy, ESLint, tsc, shellcheck, actionlint and the checks on imports and licences
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	e2e/imports/check
	npx eslint .
	git ls-files tsconfig.json '*/tsconfig.json' | xargs -t -n 1 npx tsc -p
	git grep -nE '^#!.*[/ ](ba)?sh\b' | awk -F : '$$2 == 1 { print $$1 }' | xargs shellcheck -x
	actionlint

licences: tools ## Check the licences of the crates, and of the npm packages that we ship
	cargo deny --locked --workspace check licenses
	node packaging/npm-licences.js

views: tools ## Pack the built-in MCP Apps views, which the gateway embeds
	cargo run -p lapgate-kit -- mcp-app build --dir kit/views --out gateway/assets/views

auto: tools ## Bundle /agent/auto.js from kit/client, which the gateway embeds
	node kit/auto/build.js gateway/assets/auto.js

measured-bin: tools
	$(if $(LAPGATE_BIN),,cargo build --profile dist)

load: $(if $(findstring --url,$(ARGS)),tools,measured-bin) ## Load-test with k6: SCENARIO=steady, ARGS=--help
	@LAPGATE_BIN='$(MEASURED_BIN)' node e2e/load/main.js $(SCENARIO) $(ARGS)

bench: measured-bin ## Measure CPU, memory and latency: ARGS=--help
	@LAPGATE_BIN='$(MEASURED_BIN)' node e2e/bench/main.js $(ARGS)

chaos: tools $(if $(LAPGATE_BIN),,build) ## Mix faults at random and check the promises: SEED=N, MINUTES=10, TOPOLOGY=
	@node e2e/chaos/main.js --seed='$(SEED)' --minutes='$(MINUTES)' --topology='$(TOPOLOGY)'

soak: tools $(if $(LAPGATE_BIN),,build) ## Check that memory stays flat under churn: MINUTES=30, RATE=2
	@node e2e/soak/main.js --minutes='$(MINUTES)' --rate='$(RATE)'

fuzz: ## Fuzz the parsers: FUZZ_SECONDS=300 each, TARGETS=
	fuzz/run $(or $(FUZZ_SECONDS),300) $(TARGETS)

dist: ## Package the programs, the npm packages, the chart and the manual under dist/: BINARIES=FOLDER...
	packaging/make-dist $(BINARIES)
