package embedded

import (
	"bytes"
	"strings"

	"go.uber.org/zap"
)

const tailLines = 12

// output logs a child's lines and keeps the last few to explain a failure.
type output struct {
	log     *zap.Logger
	partial []byte
	last    []string
}

func (o *output) Write(p []byte) (int, error) {
	o.partial = append(o.partial, p...)
	for {
		line, rest, found := bytes.Cut(o.partial, []byte("\n"))
		if !found {
			return len(p), nil
		}
		o.partial = rest
		o.record(string(line))
	}
}

func (o *output) record(line string) {
	if line == "" {
		return
	}
	o.last = append(o.last[max(0, len(o.last)+1-tailLines):], line)
	// Lesser errors also reach the client that caused them, which reports them.
	level := zap.DebugLevel
	if strings.HasPrefix(line, "PANIC:") ||
		strings.HasPrefix(line, "LOG:") && strings.Contains(line, "terminated by signal") {
		level = zap.ErrorLevel
	}
	o.log.Log(level, "PostgreSQL output", zap.String("line", line))
}

func (o *output) tail() string { return strings.Join(o.last, "\n") }
