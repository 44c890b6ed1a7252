package query

import (
	"context"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const (
	searchResults = 50
	// A shorter part of an id would match by chance.
	searchIDDigits = 6
)

// SearchExact finds the endpoints that a whole key names. It reads only indexes.
func (s Reader) SearchExact(ctx context.Context, key string) (*client.Matches, error) {
	macs, err := s.Resolve(ctx, key)
	if err != nil && !refusal.Is(err, refusal.NotFound) {
		return nil, err
	}
	items, err := s.EndpointsOf(ctx, macs)
	return &client.Matches{Exact: len(macs) > 0, Total: len(macs), Items: items}, err
}

// SearchIndex holds every endpoint's keys in lower case. An index in the database that could
// find any part of them would need an extension, and would slow every write of ingestion.
type SearchIndex []searchRow

type searchRow struct {
	mac inventory.MAC
	id  string
	// keys has a newline before and after each key.
	keys string
}

func (s Reader) SurveyKeys(ctx context.Context) (x SearchIndex, _ error) {
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) error {
		rows, err := q.SurveyKeys(ctx)
		x = make([]searchRow, len(rows))
		for i, row := range rows {
			keys := []string{"", row.MAC.String(), hex.EncodeToString(row.MAC[:]), strings.ToLower(row.Keys), ""}
			x[i] = searchRow{mac: row.MAC, keys: strings.Join(keys, "\n")}
			if row.ID.UUID != uuid.Nil {
				x[i].id = row.ID.UUID.String()
			}
		}
		return err
	})
	slices.SortFunc(x, func(a, b searchRow) int { return a.mac.Compare(b.mac) })
	return x, err
}

// Parts of a MAC as Windows and as switches print it. Neither can be part of an address.
var (
	dashedMACPart = regexp.MustCompile(`^[0-9a-f]{1,2}(-[0-9a-f]{1,2})+$`)
	dottedMACPart = regexp.MustCompile(`^([0-9a-f]{1,4}\.)?[0-9a-f]{4}(\.[0-9a-f]{1,4})?$`)
)

// find returns the endpoints with a key that is the text, then those with a key that ends in the text,
// then the rest.
func (x SearchIndex) find(text string) []inventory.MAC {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	parts := []string{text}
	switch {
	case text == "":
		return nil
	case dashedMACPart.MatchString(text):
		parts = append(parts, strings.ReplaceAll(text, "-", ":"))
	case dottedMACPart.MatchString(text):
		parts = append(parts, strings.ReplaceAll(text, ".", ""))
	}
	var whole, ends, rest []inventory.MAC
	for _, row := range x {
		i := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(row.keys, part) })
		switch {
		case i < 0:
			if len(text) >= searchIDDigits && strings.HasPrefix(row.id, text) {
				rest = append(rest, row.mac)
			}
		case strings.Contains(row.keys, "\n"+parts[i]+"\n"):
			whole = append(whole, row.mac)
		case strings.Contains(row.keys, parts[i]+"\n"):
			ends = append(ends, row.mac)
		default:
			rest = append(rest, row.mac)
		}
	}
	return slices.Concat(whole, ends, rest)
}

// SearchPartial finds the endpoints that had the text in a key when the index was made.
func (s Reader) SearchPartial(ctx context.Context, x SearchIndex, text string) (*client.Matches, error) {
	macs := x.find(text)
	items, err := s.EndpointsOf(ctx, macs[:min(len(macs), searchResults)])
	// An endpoint that has been deleted since is in no phase.
	shown := len(items)
	items = slices.DeleteFunc(items, func(e client.Endpoint) bool { return e.Since.IsZero() })
	return &client.Matches{Total: len(macs) - shown + len(items), Items: items}, err
}

var startOfMAC = regexp.MustCompile(`^([0-9a-f]{2}:){0,5}[0-9a-f]{0,2}$`)

// Keys returns up to limit of the MACs, serials and names that start with a prefix, for a shell to complete.
func (s Reader) Keys(ctx context.Context, prefix string, limit int) ([]string, error) {
	const lowest, highest = "00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"
	prefix = text.Clean(prefix, MaxKey)
	params := db.SurveyPrefixParams{Low: highest, High: lowest, Prefix: prefix, N: int32(limit)}
	lower := strings.ToLower(prefix)
	if startOfMAC.MatchString(lower) {
		params.Low, params.High = lower+lowest[len(lower):], lower+highest[len(lower):]
	}
	keys, err := s.Store.SurveyPrefix(ctx, params)
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return key == "" || !strings.HasPrefix(strings.ToLower(key), lower)
	})
	slices.Sort(keys)
	return append([]string{}, keys[:min(len(keys), limit)]...), err
}
