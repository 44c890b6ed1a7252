#!/usr/bin/env bash
# image.sh VERSION IMAGE: builds Muster's image from scratch, for GOARCH.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! docker version >/dev/null 2>&1; then
	echo "image: no Docker engine answers" >&2
	exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
arch=$(go env GOARCH)

GOOS=linux scripts/build.sh "$1" "$work/muster"
GOOS=linux scripts/notices.sh >"$work/notices"
mkdir "$work/context"
cp deploy/image/Dockerfile "$work/context"
GOOS='' GOARCH='' go run ./deploy/image "$work/muster" "$work/notices" >"$work/context/root.tar"
docker build --quiet --force-rm --platform "linux/$arch" --build-arg "VERSION=$1" --tag "$2" "$work/context"
