#!/bin/sh
# Creates a throwaway cluster from the variables that testcontainers sets.
set -eu

if [ ! -d "$PGDATA" ]; then
	printf '%s\n' "$POSTGRES_PASSWORD" >/data/password
	initdb --username "$POSTGRES_USER" --pwfile /data/password --auth scram-sha-256 \
		--encoding UTF8 --locale C --no-sync
	echo "host all all all scram-sha-256" >>"$PGDATA/pg_hba.conf"
	printf '%s\n' "listen_addresses = '*'" "unix_socket_directories = ''" >>"$PGDATA/postgresql.conf"
	if [ "${POSTGRES_DB:-postgres}" != postgres ]; then
		echo "CREATE DATABASE \"$POSTGRES_DB\"" | postgres --single postgres
	fi
fi
exec "$@"
