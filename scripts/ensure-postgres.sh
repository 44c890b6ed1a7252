#!/usr/bin/env bash
# Makes sure that a PostgreSQL server, 14 or newer, is installed. It uses the
# system's package manager if it may, and otherwise says what to run.
set -euo pipefail

# Looks in the same places as internal/server/embedded/binaries.go.
installed() {
	local path dir
	IFS=: read -ra path <<<"$PATH"
	for dir in "${path[@]}" /usr/lib/postgresql/*/bin /usr/pgsql-*/bin /usr/local/pgsql/bin \
		{/opt/homebrew,/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin; do
		if [[ $("$dir/postgres" --version 2>/dev/null) =~ \)\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 14)); then
			return 0
		fi
	done
	return 1
}

has() { command -v "$1" >/dev/null; }

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif [[ -t 0 ]]; then
		has sudo && sudo "$@"
	else
		has sudo && sudo -n "$@"
	fi
}

installed && exit 0
echo "PostgreSQL 14 or newer is not installed; trying to install it." >&2
if has apt-get; then
	advice="sudo apt-get install postgresql"
	as_root "$(dirname "$0")/apt-install.sh" postgresql || true
elif has dnf; then
	# RHEL 8 and 9 default to an older version, and keep the newer in a module.
	what=(install postgresql-server)
	if dnf -q module info postgresql:16 >/dev/null 2>&1; then what=(module install postgresql:16/server); fi
	advice="sudo dnf ${what[*]}"
	as_root dnf -y "${what[@]}" || true
elif has brew; then
	advice="brew install postgresql@17"
	brew install postgresql@17 || true
else
	advice="install your system's PostgreSQL server package, and put 'postgres' and 'initdb' on the PATH"
fi
installed && exit 0

cat >&2 <<MESSAGE
Muster needs PostgreSQL's server programs, version 14 or newer. To get them:
  $advice
If that gives an older version, see https://www.postgresql.org/download/.
No PostgreSQL service has to run: Muster starts its own cluster.
MESSAGE
exit 1
