#!/usr/bin/env bash
# notices.sh: prints the licences and notices of all that the binary links in, for GOOS and GOARCH.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C # for the same order everywhere

fail() {
	echo "notices: $*" >&2
	exit 1
}

# notices NAME ROOT FOLDER prints those in one folder of a module, and fails if it has none.
notices() {
	local file found=1
	while read -r file; do
		printf '\n==== %s: %s\n\n' "$1" "${file#"$2"/}"
		cat "$file" || fail "cannot read $file"
		found=0
	done < <(find "$3/" -maxdepth 1 -type f ! -name '*.go' | sed 's|//|/|' | grep -iE '/((un)?licen[cs]e|copying|notice|patents)[^/]*$' | sort)
	return $found
}

# A package may bring a licence of its own, so every folder from it up to its module's root counts.
folders=$(
	CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/muster |
		while IFS='|' read -r module root folder; do
			while [[ $folder == "$root"* ]]; do
				echo "$module|$root|$folder"
				folder=${folder%/*}
			done
		done | sort -u
)

echo "Muster's binary includes the following software, under these terms."
goroot=$(go env GOROOT)
# Homebrew keeps Go's licence one folder up.
notices Go "$goroot" "$goroot" || notices Go "${goroot%/*}" "${goroot%/*}" || fail "found no licence in $goroot"
while IFS='|' read -r module root folder; do
	notices "$module" "$root" "$folder" || [[ $folder != "$root" ]] || fail "found no licence in $module"
done <<<"$folders"
