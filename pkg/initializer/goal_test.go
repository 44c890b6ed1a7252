package initializer

import (
	"reflect"
	"testing"

	"github.com/muster/muster/internal/config"
)

// An idle stage reads no report, so it would skip a step that idle does not know of.
func TestEveryInitSwitchEndsIdleness(t *testing.T) {
	if !idle(&config.Config{}) {
		t.Error("not idle with every switch off")
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[config.Init]()) {
		if field.Type.Kind() != reflect.Bool {
			continue
		}
		var cfg config.Config
		reflect.ValueOf(&cfg.Init).Elem().FieldByIndex(field.Index).SetBool(true)
		if idle(&cfg) {
			t.Errorf("idle with %s on", field.Name)
		}
	}
}
