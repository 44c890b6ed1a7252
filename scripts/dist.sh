#!/usr/bin/env bash
# dist.sh VERSION FOLDER OS/ARCH...: writes an archive for each platform, and SHA256SUMS.
# One commit, built with one version of Go, always gives the same bytes.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
	echo "dist: $*" >&2
	exit 1
}

version=$1 out=$2
shift 2
(($#)) || fail "PLATFORMS is empty"
[[ $version =~ ^[A-Za-z0-9][A-Za-z0-9.+_-]*$ ]] || fail "VERSION '$version' cannot be part of a file's name"
tar=$(command -v gtar || command -v tar)
[[ $("$tar" --version) == *GNU* ]] || fail "it needs GNU tar"
when=$(git log -1 --format=%ct) || fail "it needs a git clone"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Only what git tracks, since Compose keeps its secrets under deploy/.
mkdir "$work/files" "$work/out"
git ls-files -z LICENSE README.md CHANGELOG.md docs deploy ':!deploy/image' ':!*.go' |
	"$tar" --create --null --files-from - | "$tar" --extract --directory "$work/files"

for platform; do
	name=muster-$version-${platform/\//-}
	echo "building $name.tar.gz"
	cp -R "$work/files" "$work/$name"
	GOOS=${platform%/*} GOARCH=${platform#*/} scripts/build.sh "$version" "$work/$name/muster"
	GOOS=${platform%/*} GOARCH=${platform#*/} scripts/notices.sh >"$work/$name/THIRD_PARTY_NOTICES"
	"$tar" --create --directory "$work" --sort name --mtime "@$when" --owner 0 --group 0 --numeric-owner \
		--mode u=rwX,go=rX "$name" | gzip --no-name >"$work/out/$name.tar.gz"
done
(cd "$work/out" && sha256sum muster-* >SHA256SUMS)

# Earlier archives go, or they would be published with no checksum.
mkdir -p "$out"
rm -f "$out"/muster-*-{linux,darwin}-*.tar.gz
mv "$work/out"/* "$out"
cat "$out/SHA256SUMS"
