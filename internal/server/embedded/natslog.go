package embedded

import (
	"fmt"
	"sync/atomic"

	"go.uber.org/zap"
)

// natsLogger passes the server's log to zap. The server reports a failed start
// only through Fatalf, so that is kept, and does not end the process.
type natsLogger struct {
	log   *zap.SugaredLogger
	fatal atomic.Pointer[error]
}

func (l *natsLogger) Tracef(format string, v ...any)  { l.log.Debugf(format, v...) }
func (l *natsLogger) Debugf(format string, v ...any)  { l.log.Debugf(format, v...) }
func (l *natsLogger) Noticef(format string, v ...any) { l.log.Debugf(format, v...) }
func (l *natsLogger) Warnf(format string, v ...any)   { l.log.Warnf(format, v...) }
func (l *natsLogger) Errorf(format string, v ...any)  { l.log.Errorf(format, v...) }

func (l *natsLogger) Fatalf(format string, v ...any) {
	err := fmt.Errorf(format, v...)
	l.fatal.CompareAndSwap(nil, &err)
	l.log.Error(err)
}
