package tree_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/muster/muster/internal/lab/sim/tree"
)

type source map[string]*tree.Resource

func (s source) Resource(path string) *tree.Resource { return s[path] }

func (source) AppendSlot(buf []byte, s tree.Slot) []byte { return fmt.Append(buf, s.Index) }

func TestSlotsAndEscapes(t *testing.T) {
	r := tree.Compile(tree.Object{"a": "\"\\\n" + tree.PartSerial.At(7).Text() + " ", "b": []any{tree.RackSlot.At(3), nil, true}})
	got, err := r.Append(nil, source{}, tree.Options{})
	if want := `{"a":"\"\\\u000a7 ","b":[3,null,true]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestExpansionOfCyclesIsBounded(t *testing.T) {
	var all []any
	for i := range 30 {
		all = append(all, tree.Object{"@odata.id": fmt.Sprint("/", i)})
	}
	src := source{}
	for i := range all {
		src[fmt.Sprint("/", i)] = tree.Compile(tree.Object{"Peers": all})
	}
	expand := func(levels int) ([]byte, error) {
		return src["/0"].Append(nil, src, tree.Options{Expand: tree.ExpandAll, Levels: levels})
	}
	if body, err := expand(2); err != nil || !json.Valid(body) {
		t.Errorf("two levels: error %v, body %.100s", err, body)
	}
	if _, err := expand(6); !errors.Is(err, tree.ErrTooLarge) {
		t.Errorf("six levels: got %v, want %v", err, tree.ErrTooLarge)
	}
}
