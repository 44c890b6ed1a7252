package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// Unavailable reports whether err is the database's trouble rather than that of the work
// in hand, so that the same work should simply be tried again later.
func Unavailable(err error) bool {
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return true
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && len(pgErr.Code) == 5 {
		// Connection, operator action, system error; then read-only, two time-outs, disk full, too many clients.
		return slices.Contains([]string{"08", "57", "58"}, pgErr.Code[:2]) ||
			slices.Contains([]string{"25006", "25P03", "25P04", "53100", "53300"}, pgErr.Code)
	}
	if _, own := errors.AsType[ownError](err); own {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || slices.ContainsFunc([]error{
		pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF, context.Canceled,
	}, func(target error) bool { return errors.Is(err, target) })
}

var errTimedOut = errors.New("the transaction ran out of time")

// Oversized reports a failure that less work might have escaped: a time-out, or a lack of room for locks.
func Oversized(err error) bool {
	if errors.Is(err, errTimedOut) || errors.Is(err, errNoLockRoom) || errors.Is(err, errTooManyLocks) {
		return true
	}
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return false
	}
	// The time-outs of a statement, an idle transaction, a whole transaction and a lock; then a full lock table.
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{"57014", "25P03", "25P04", "55P03", "53200"}, pgErr.Code)
}

// WorthHalving reports whether a batch that ended with err should be tried again as two:
// it was too large, or one of its items is at fault.
func WorthHalving(err error) bool { return err != nil && (Oversized(err) || !Unavailable(err)) }

// Refused reports a failure to connect that points to a mistake in the settings: the login,
// the database's name, or a certificate that cannot be trusted.
func Refused(err error) bool {
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); !connecting {
		return false
	}
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return !Unavailable(pgErr)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err) // as sslmode=verify-ca reports it
	return untrusted || unknown
}

// ownError is a transaction's failure on a connection that is alive. Its cause, such as
// a missing file or a short read, could otherwise pass for the network's.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

// lostRace reports a deadlock, a failure to serialize, or a unique violation. The winner's
// rows are visible to a second try.
func lostRace(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (pgErr.Code == "40P01" || pgErr.Code == "40001" || pgErr.Code == "23505")
}
