#!/usr/bin/env bash
# Builds the tests' images from scratch, so no registry is needed: those named, of
# postgres, nats and prometheus, or else the first two, which test/harness/testenv uses.
# Each carries a digest of its inputs, and is skipped while that still matches.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
	echo "test-images: $*" >&2
	exit 1
}

docker version >/dev/null 2>&1 ||
	fail "no Docker engine answers. Without one, 'make test' uses the embedded servers."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022

# build NAME VERSIONS: has stage_NAME fill the build context, unless the image is current.
build() {
	local name=$1 image=muster-test-$1 digest
	digest=$(cat - scripts/build-images.sh "test/images/$name"/* <<<"$2" | sha256sum | cut -d' ' -f1)
	if [[ $(docker image inspect --format '{{index .Config.Labels "muster.inputs"}}' "$image" 2>/dev/null) == "$digest" ]]; then
		echo "$image is up to date"
		return
	fi
	echo "building $image"
	mkdir -p "$work/$name/data"
	cp "test/images/$name/Dockerfile" "$work/$name"
	"stage_$name" "$work/$name"
	docker build --quiet --force-rm --label "muster.inputs=$digest" --tag "$image" "$work/$name"
}

# copy_libraries ROOT PROGRAM...
copy_libraries() {
	ldd "${@:2}" | grep -oP '(?<=\s)/\S+(?= \(0x)' | sort -u | xargs cp -L --parents --target-directory "$1"
}

stage_prometheus() {
	install -D /usr/bin/prometheus "$1/root/bin/prometheus"
	copy_libraries "$1/root" /usr/bin/prometheus
}

stage_nats() {
	CGO_ENABLED=0 GOOS=linux go build -trimpath -ldflags='-s -w' -o "$1/nats-server" "$nats_module"
}

# Takes the installed server and the libraries that it links, which needs
# neither root nor a download.
stage_postgres() {
	local root=$1/root
	mkdir -p "$root"/{bin,etc,opt}
	cp -RL --parents "$postgres"/bin/{postgres,initdb} "$postgres"/lib/*.so \
		"/usr/share/postgresql/${postgres##*/}"/{*.*,extension,timezonesets,tsearch_data} "$root"
	cp -R --parents /usr/share/zoneinfo "$root"
	rm -f "$root$postgres"/lib/llvmjit*.so # JIT is off, and LLVM is most of the size.
	cp -L /bin/sh /bin/sleep /usr/bin/locale "$root/bin"
	copy_libraries "$root" "$root"/bin/* "$root$postgres"/{bin,lib}/*
	ln -s "$postgres/bin" "$root/opt/postgresql"
	install -m 755 test/images/postgres/entrypoint.sh "$root"
	echo "postgres:x:999:999::/data:/bin/sh" >"$root/etc/passwd"
	echo "postgres:x:999:" >"$root/etc/group"
}

image_postgres() {
	command -v dpkg-query >/dev/null ||
		fail "the PostgreSQL image is made from Debian's package, so it needs Debian or Ubuntu. Elsewhere 'make test' uses the embedded servers."
	scripts/ensure-postgres.sh
	server=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | sort -V | tail -n 1)
	[[ -x $server ]] || fail "Debian's PostgreSQL is missing: sudo apt-get install postgresql"
	postgres=${server%/bin/postgres}
	build postgres "$(dpkg-query --show "postgresql-${postgres##*/}" libc6)"
}

image_nats() {
	nats_module=github.com/nats-io/nats-server/v2
	build nats "$(go list -m "$nats_module") $(go env GOVERSION)"
}

image_prometheus() {
	[[ -x /usr/bin/prometheus ]] || fail "Debian's Prometheus is missing: sudo scripts/apt-install.sh prometheus"
	build prometheus "$(dpkg-query --show prometheus libc6)"
}

(($#)) || set -- postgres nats
for name; do
	[[ -d test/images/$name ]] || fail "there is no image '$name': want postgres, nats or prometheus"
	"image_$name"
done
