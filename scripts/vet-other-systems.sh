#!/usr/bin/env bash
# vet-other-systems.sh PACKAGE...: runs go vet on the files that are only built outside Linux.
# Go ignores the build constraints of files that are named one by one. So each package is vetted with
# macOS's files against this system's libraries, which are compiled already. `make lint-darwin` is the full check.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { GOOS=$1 go list -f '{{$dir := .Dir}}{{range .GoFiles}}{{$dir}}/{{.}}{{"\t"}}{{end}}' "${@:2}" | sort; }

linux=$(files linux "$@")
darwin=$(files darwin "$@")
comm -13 <(echo "$linux") <(echo "$darwin") | while IFS=$'\t' read -ra package; do
	((${#package[@]})) || continue
	go vet "${package[@]}"
done
