package tree

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
)

// Expand is the kind of link that $expand follows.
type Expand byte

// The values of $expand.
const (
	ExpandAll         Expand = '*'
	ExpandSubordinate Expand = '.'
	ExpandRelated     Expand = '~'
)

func (e Expand) covers(related bool) bool { return e == ExpandAll || related == (e == ExpandRelated) }

// Query is what a GET asks for besides its path.
type Query struct {
	Expand Expand
	// Levels is 0 without $expand.
	Levels int
	Skip   int
}

// Support is what a service root's ExpandQuery advertises.
type Support struct {
	All, Subordinate, Related bool
	// MaxLevels is 0 where $levels is not understood.
	MaxLevels int
}

// The ways in which a query fails.
var (
	ErrUnsupported = errors.New("the query is not supported")
	ErrBadQuery    = errors.New("the query is malformed or out of range")
)

// ParseQuery reads $expand and $skip. Like most BMCs, it ignores the other parameters.
func ParseQuery(raw string, s Support) (Query, error) {
	var q Query
	for param := range strings.SplitSeq(raw, "&") {
		param, err := url.QueryUnescape(param)
		if err != nil {
			return q, ErrBadQuery
		}
		switch key, value, _ := strings.Cut(param, "="); key {
		case "$skip":
			q.Skip, err = strconv.Atoi(value)
			if err != nil || q.Skip < 0 {
				return q, ErrBadQuery
			}
		case "$expand":
			q.Expand, q.Levels, err = parseExpand(value, s)
			if err != nil {
				return q, err
			}
		}
	}
	return q, nil
}

func parseExpand(value string, s Support) (Expand, int, error) {
	if value == "" {
		return 0, 0, ErrBadQuery
	}
	kind, rest := Expand(value[0]), value[1:]
	offered := kind == ExpandAll && s.All || kind == ExpandSubordinate && s.Subordinate ||
		kind == ExpandRelated && s.Related
	switch {
	case !offered || rest != "" && s.MaxLevels == 0:
		return 0, 0, ErrUnsupported
	case rest == "":
		return kind, 1, nil
	}
	rest, opened := strings.CutPrefix(rest, "($levels=")
	rest, closed := strings.CutSuffix(rest, ")")
	levels, err := strconv.Atoi(rest)
	if !opened || !closed || err != nil || levels < 1 || levels > s.MaxLevels {
		return 0, 0, ErrBadQuery
	}
	return kind, levels, nil
}
