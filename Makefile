SQLC_VERSION          := v1.31.1
GOLANGCI_LINT_VERSION := v2.15.0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PKGS    ?= ./...
FUZZTIME ?= 3m
SEED    ?= 1
SEEDS   ?= 10
# The race detector needs cgo, which Go turns off when it finds no C compiler.
RACE    ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# Outside the work tree, so that clones share the minutes that they take to build.
TOOLS   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/muster/tools

SQLC          := $(TOOLS)/sqlc-$(SQLC_VERSION)/sqlc
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

.DEFAULT_GOAL := build
.PHONY: build demo test chaos fuzz test-images generate lint postgres help

build: ## Build bin/muster
	CGO_ENABLED=0 go build -ldflags '-X github.com/muster/muster/internal/cli.version=$(VERSION)' -o bin/muster ./cmd/muster

demo: postgres build ## Ingest 1,000 simulated hosts with 2 DPUs each
	bin/muster demo --hosts 1000 --dpus 2 --exit

test: postgres ## Run the tests; PKGS and TESTFLAGS narrow them
	@go run $(RACE) ./internal/testenv/backend
	go test $(RACE) -count=1 -timeout 20m $(TESTFLAGS) $(PKGS)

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

lint: $(GOLANGCI_LINT) $(SQLC) ## Run gofmt, go vet and golangci-lint, and check sqlc's output
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "needs gofmt: $$files"; exit 1; }
	go vet $(PKGS)
	$(GOLANGCI_LINT) run --allow-serial-runners $(PKGS)
	$(SQLC) diff

postgres: ## Install PostgreSQL's programs if they are missing
	@scripts/ensure-postgres.sh

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

$(SQLC):
	GOBIN=$(@D) go install github.com/sqlc-dev/sqlc/cmd/sqlc@$(SQLC_VERSION)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
