#!/usr/bin/env bash
# Installs those of the named Debian packages that are missing, without
# starting their daemons. Needs root.
set -euo pipefail

missing=()
for package; do
	[[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
		missing+=("$package")
done
((${#missing[@]})) || exit 0

# Packages ask this program before they start a daemon.
policy=/usr/sbin/policy-rc.d
saved=$policy.before-muster
restore() {
	rm -f "$policy"
	if [[ -e $saved ]]; then mv "$saved" "$policy"; fi
}
if [[ -e $policy && ! -e $saved ]]; then mv "$policy" "$saved"; fi
trap restore EXIT
printf '#!/bin/sh\nexit 101\n' >"$policy"
chmod 755 "$policy"

export DEBIAN_FRONTEND=noninteractive
# One unreachable source should not stop packages that come from another.
apt-get update -qq || echo "apt-get update failed; trying with the lists at hand" >&2
apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}"
