SQLC_VERSION          := v1.31.1
GOLANGCI_LINT_VERSION := v2.15.0
HELM_VERSION          := v4.3.2

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PKGS    ?= ./...
RULES   := $(patsubst %,./pkg/%/...,dhcp explorer preingest identify creator initializer inspector inventory) \
	$(addprefix ./internal/,bmc/... model/... util/...)
FUZZTIME ?= 3m
SEED    ?= 1
SEEDS   ?= 10
# On a terminal the demo goes on serving its page until Ctrl-C.
DEMOFLAGS ?= $(if $(MAKE_TERMOUT),,--exit)
IMAGE   ?= muster:latest
PREFIX  ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
DIST    ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# The race detector needs cgo, which Go turns off when it finds no C compiler.
HAS_CGO := $(filter 1,$(shell go env CGO_ENABLED))
export RACE ?= $(if $(HAS_CGO),-race)
# The packages that `make test` ends with, and runs without the race detector.
SCALE   ?= ./test/scale
# Two more packages than cores are tested at a time, because many tests wait for servers.
JOBS    ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 2)
# Outside the work tree, so that clones share the minutes that they take to build.
TOOLS   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/muster/tools

SQLC          := $(TOOLS)/sqlc-$(SQLC_VERSION)/sqlc
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
HELM          ?= $(TOOLS)/helm-$(HELM_VERSION)/helm

# These are the release's settings. With the same everywhere, the binary, the linters and the scale tests
# share one compilation of the dependencies.
export CGO_ENABLED := 0
export GOFLAGS     := $(shell go env GOFLAGS) -trimpath

# gcflags gives each of the package trees $1 the compiler flags $2.
gcflags = $(foreach tree,$1,-gcflags='$(tree)/...=-dwarf=false $2')

# The race detector watches Muster, and the libraries that handle its data. It leaves out those that only
# compute, and the tests' own large tools. Without intrinsics, the tools' atomic operations still order memory for it.
COMPUTING  := crypto/internal/fips140 compress regexp github.com/klauspost github.com/tidwall golang.org/x/text
TEST_TOOLS := github.com/chromedp/cdproto github.com/grafana github.com/moby go.opentelemetry.io
RACEFLAGS  := $(if $(RACE),-race -gcflags=all=-dwarf=false \
	$(call gcflags,$(COMPUTING),-race=false) \
	$(call gcflags,$(TEST_TOOLS),-race=false -d=ssa/intrinsics/off -N -l))
RACE_GO    := $(if $(RACE),CGO_ENABLED=1 )go

.DEFAULT_GOAL := build
.PHONY: build install image dist demo test test-race test-scale test-rules test-linear test-chart test-compose \
	test-dist chaos fuzz test-images generate lint lint-darwin tools postgres help

build: ## Build bin/muster
	scripts/build.sh '$(VERSION)' bin/muster

install: build ## Copy it into PREFIX/bin: /usr/local for root, else ~/.local
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/muster '$(DESTDIR)$(PREFIX)/bin/muster'

image: ## Build the container image IMAGE, with no registry
	scripts/image.sh '$(VERSION)' '$(IMAGE)'

dist: ## Write archives for PLATFORMS, and their checksums, into dist/
	scripts/dist.sh '$(VERSION)' '$(DIST)' $(PLATFORMS)

demo: postgres build ## Ingest 1,000 simulated hosts with 2 DPUs each
	bin/muster demo --hosts 1000 --dpus 2 $(DEMOFLAGS)

# Tests run the programs in cmd and examples. Compiled beforehand, they take no CPU from running tests.
test: ## Run the tests with the race detector, and then test-scale; PKGS and TESTFLAGS narrow them
ifeq ($(PKGS),./...)
	go build ./cmd/... ./examples/...
	@$(MAKE) --no-print-directory test-race PKGS="$$(go list ./... | grep -vxF "$$(go list $(SCALE) ./test/linear)" | xargs)"
	@$(MAKE) --no-print-directory test-scale
else
	@$(MAKE) --no-print-directory test-race
endif

# The programs that tests build get no cgo, as above. `make lint` runs go vet.
test-race: postgres
	@echo "== Tests $(if $(RACE),with,without) the race detector"
	@$(RACE_GO) run $(RACEFLAGS) ./test/harness/testenv/backend
	@$(RACE_GO) test $(RACEFLAGS) -exec 'env CGO_ENABLED=0 GORACE=atexit_sleep_ms=0' \
		-vet=off -p $(JOBS) -count=1 -timeout 30m $(TESTFLAGS) $(PKGS)

test-scale: postgres ## Run the tests of a thousand BMCs or more, without the race detector
	@echo "== Tests without the race detector: $(SCALE)"
	go test -vet=off -count=1 -timeout 30m $(TESTFLAGS) $(SCALE)

test-rules: ## Run the tests of the pure rules, in seconds and with no server
	go test -short -vet=off $(TESTFLAGS) $(RULES)

test-linear: postgres ## Check that the work per endpoint does not grow with the fleet
	go test -count=1 -timeout 20m -v $(TESTFLAGS) ./test/linear

test-chart: $(filter $(TOOLS)/%,$(HELM)) ## Lint and render the Helm chart, and check what it renders
	go test -count=1 $(TESTFLAGS) -run '^TestChart' ./test/deploy -args -deploy.helm '$(HELM)'

test-compose: ## Run the image, and ingest a simulated fleet with the Compose stack
	@scripts/build-images.sh postgres nats prometheus
	scripts/image.sh '$(VERSION)' muster-test-muster
	go test -count=1 $(TESTFLAGS) -run '^Test(Image|Compose)' ./test/deploy -args -deploy.image muster-test-muster

test-dist: postgres ## Run the demo from an archive, and from `make install` in a clone
	go test -count=1 $(TESTFLAGS) -run '^TestRelease' ./test/deploy -args -deploy.release

chaos: postgres ## Ingest 1,000 hosts through crashes and outages, for SEEDS seeds from SEED
	go test -count=1 -timeout 0 -v ./test/chaos -args -chaos.hosts 1000 -chaos.kills 20 -chaos.resume 30s \
		-chaos.seed $(SEED) -chaos.seeds $(SEEDS)

fuzz: ## Run each fuzz target for FUZZTIME
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target"; go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")" || exit 1; \
	done

test-images: ## Build the tests' PostgreSQL and NATS images, with no registry
	@scripts/build-images.sh

generate: $(SQLC) ## Compile db/queries into internal/store/db
	$(SQLC) generate

lint: tools ## Run gofmt, go vet and golangci-lint, and check sqlc's output
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "needs gofmt: $$files"; exit 1; }
	go vet $(PKGS)
	scripts/vet-other-systems.sh $(PKGS)
	$(GOLANGCI_LINT) run --allow-serial-runners $(PKGS)
	$(SQLC) diff

lint-darwin: ## Run go vet for macOS, which compiles every dependency again
	GOOS=darwin GOARCH=arm64 go vet -gcflags='all=-N -l -dwarf=false' ./cmd/... ./internal/... ./pkg/...

tools: $(GOLANGCI_LINT) $(SQLC) ## Build golangci-lint and sqlc

postgres: ## Install PostgreSQL's programs if they are missing
	@scripts/ensure-postgres.sh

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

# Not optimised, which saves much of the time that these tools' libraries take to compile.
QUICKLY := -ldflags='-s -w' $(call gcflags,k8s.io sigs.k8s.io github.com helm.sh google.golang.org,-N -l)

$(SQLC):
	GOBIN=$(@D) go install $(QUICKLY) github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install $(QUICKLY) github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(TOOLS)/helm-$(HELM_VERSION)/helm:
	GOBIN=$(@D) go install $(QUICKLY) helm.sh/helm/v4/cmd/helm@$(HELM_VERSION)
