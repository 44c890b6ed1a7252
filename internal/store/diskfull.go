package store

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrDiskFull says that the server answers but has no space for what it is given.
var ErrDiskFull = errors.New("PostgreSQL's disk is full")

// diskFullFor is how long a refused write counts. Work that was refused is tried again well within it,
// and a write that passes proves nothing, since it may have fitted in a page that was there already.
const diskFullFor = 5 * time.Second

// diskFull remembers when the server last refused a write for the lack of space.
type diskFull struct{ last atomic.Pointer[time.Time] }

// observe adds to the driver's handler of the server's errors.
func (d *diskFull) observe(next pgconn.PgErrorHandler) pgconn.PgErrorHandler {
	return func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == "53100" {
			d.last.Store(new(time.Now()))
		}
		return next(conn, err)
	}
}

func (d *diskFull) lately() bool {
	last := d.last.Load()
	return last != nil && time.Since(*last) < diskFullFor
}
