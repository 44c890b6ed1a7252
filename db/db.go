// Package db embeds the schema's migrations.
package db

import "embed"

// Migrations holds the goose migrations, under "migrations".
//
//go:embed migrations/*.sql
var Migrations embed.FS
