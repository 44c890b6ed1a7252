package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// CopyFrom sends what is queued, and then streams the rows. The server stores some while the next are encoded.
func (p *pipeline) CopyFrom(
	ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource,
) (int64, error) {
	if _, err := p.Exec(ctx, "SELECT"); err != nil {
		return 0, err
	}
	return p.conn.CopyFrom(ctx, table, columns, rows)
}
