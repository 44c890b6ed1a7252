package server

import (
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/text"
)

// NewLog returns a logger as the configuration asks. No line of it can bring a control character to a terminal.
func NewLog(cfg config.Log, to io.Writer) *zap.Logger {
	level, _ := zapcore.ParseLevel(cfg.Level) // The configuration's check allows only valid levels.
	fields := zap.NewProductionEncoderConfig()
	fields.EncodeTime, fields.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewConsoleEncoder(fields)
	if cfg.Format == "json" {
		encoder = zapcore.NewJSONEncoder(fields)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(text.Escaping(to))), level))
}

func warn(log *zap.Logger, warnings []string) {
	for _, warning := range warnings {
		log.Warn(warning)
	}
}
