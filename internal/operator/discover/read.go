package discover

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// ReadFinds reads a Result's JSON, or what jq makes of it: a list of its items, or one after another.
func ReadFinds(data []byte) (finds []Find, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			break
		}
		var value struct {
			Find
			Items []Find `json:"items"`
		}
		switch {
		case err != nil:
		case raw[0] == '[':
			err = json.Unmarshal(raw, &value.Items)
		default:
			err = json.Unmarshal(raw, &value)
		}
		if err != nil {
			return nil, fmt.Errorf("want the JSON of `muster discover -o json`: %w", err)
		}
		if value.Items == nil {
			value.Items = []Find{value.Find}
		}
		finds = append(finds, value.Items...)
	}
	for i, f := range finds {
		if _, err := ParseRanges([]string{f.IP.String()}); err != nil {
			return nil, fmt.Errorf("find %d has no ip at which a BMC can be", i+1)
		}
	}
	return finds, nil
}
