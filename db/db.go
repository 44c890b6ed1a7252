// Package db embeds the schema's migrations. The folder queries has the SQL that `make generate` compiles
// into internal/store/db. It follows these conventions:
//
//   - A query takes arrays, so that one statement serves a whole batch.
//   - Ingestion never reads a whole table. A query that does is named Survey… or Verify…, or is listed
//     as off that path in test/query_plans_test.go.
//   - coalesce(…, false) around a condition, and OFFSET 0 in a subquery, keep the planner on the intended
//     index. SessionSettings in internal/store says why.
package db

import "embed"

// Migrations holds the goose migrations, under "migrations".
//
//go:embed migrations/*.sql
var Migrations embed.FS
