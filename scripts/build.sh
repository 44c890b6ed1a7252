#!/usr/bin/env bash
# build.sh VERSION FILE: builds the static binary, for GOOS and GOARCH.
set -euo pipefail
cd "$(dirname "$0")/.."

CGO_ENABLED=0 exec go build -trimpath -o "$2" \
	-ldflags "-X github.com/muster/muster/internal/cli.linkedVersion=$1" ./cmd/muster
