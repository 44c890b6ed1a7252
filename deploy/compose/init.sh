#!/bin/sh
# Generates the stack's secrets, into secrets/ and .env. It never replaces one.
set -eu
cd "$(dirname "$0")"
umask 077

# It starts with a letter, or NATS would read it as a number.
random() {
	hex=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
	[ ${#hex} -eq 64 ] && echo "m$hex"
}

# The folder keeps other users out. The files are open, for the containers' user.
mkdir -p secrets
chmod 700 secrets
for name in muster.key admin.token read.token; do
	if [ ! -s "secrets/$name" ]; then
		random >"secrets/$name"
		echo "Generated secrets/$name."
	fi
	chmod 644 "secrets/$name"
done

touch .env
chmod 600 .env
[ -z "$(tail -c 1 .env)" ] || echo >>.env
keep() {
	grep -q "^$1=." .env || echo "$1=$2" >>.env
}
keep COMPOSE_PROJECT_NAME muster
# A copy, for the health checks, so it follows the file.
others=$(sed '/^ADMIN_TOKEN=/d' .env)
token=$(cat secrets/admin.token)
printf '%s\nADMIN_TOKEN=%s\n' "$others" "$token" >.env.new
mv .env.new .env
for name in POSTGRES_PASSWORD NATS_TOKEN GRAFANA_PASSWORD; do
	value=$(random)
	keep "$name" "$value"
done

echo "The passwords are in .env. Back up secrets/muster.key: the database is of no use without it."
