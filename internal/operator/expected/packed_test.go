package expected

import (
	"fmt"
	"reflect"
	"testing"
)

// fill gives every exported value within v a value of its own, so that a field which is added to Record is tested too.
func fill(v reflect.Value, n *int) {
	*n++
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, n)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(1), n)
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint(*n))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.SetUint(uint64(*n))
	}
}

func TestPackingKeepsEveryValueOfARecord(t *testing.T) {
	var full, got Record
	fill(reflect.ValueOf(&full).Elem(), new(int))
	full.Pack().Unpack(&got)
	if !reflect.DeepEqual(got, full) {
		t.Errorf("got  %+v\nwant %+v", got, full)
	}

	sparse := Record{Ports: make([]PortRecord, 2), Slot: Cell{Refused: true}}
	sparse.Pack().Unpack(&got)
	if fmt.Sprint(got) != fmt.Sprint(sparse) {
		t.Errorf("over another record, got %+v", got)
	}
}
