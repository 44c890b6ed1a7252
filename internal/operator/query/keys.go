package query

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/text"
)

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
	keys = slices.DeleteFunc(keys, func(key string) bool { return key == "" || !strings.HasPrefix(strings.ToLower(key), lower) })
	slices.Sort(keys)
	return append([]string{}, keys[:min(len(keys), limit)]...), err
}
