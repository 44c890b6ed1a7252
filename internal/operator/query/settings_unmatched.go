package query

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
)

// unmatchedSettings names the settings that select hardware and match none, as a misspelt one does.
func (s Reader) unmatchedSettings(ctx context.Context) ([]string, error) {
	notes, err := s.unmatchedScope(ctx)
	if err != nil || len(s.Config.HostModels) == 0 {
		return notes, err
	}
	seen, err := s.Store.SurveyModelsSeen(ctx)
	return append(notes, unmatchedModels(s.Config.HostModels, seen)...), err
}

func (s Reader) unmatchedScope(ctx context.Context) ([]string, error) {
	scope, notes := s.Config.Changes, []string{}
	if len(scope.Racks) > 0 {
		empty, err := s.Store.SurveyRacksWithoutEntries(ctx, scope.Racks)
		if err != nil {
			return nil, err
		}
		for _, rack := range empty {
			notes = append(notes, fmt.Sprintf(
				"changes.racks names %q, and no entry is in that rack: `muster racks list` shows the racks", rack))
		}
	}
	if len(scope.Labels) == 0 {
		return notes, nil
	}
	labels := store.JSON(scope.Labels)
	labelled, err := s.Store.SurveyScopeHasEntry(ctx, labels, []string{})
	if err != nil {
		return nil, err
	}
	if !labelled {
		const note = "no entry has all of changes.labels (%s), so nothing is changed"
		return append(notes, fmt.Sprintf(note, expected.LabelsText(scope.Labels))), nil
	}
	if len(scope.Racks) == 0 {
		return notes, nil
	}
	covered, err := s.Store.SurveyScopeHasEntry(ctx, labels, scope.Racks)
	if !covered {
		notes = append(notes, "no entry is in one of changes.racks and also has changes.labels, so nothing is changed")
	}
	return notes, err
}

// unmatchedModels names the tables that match no reported model. It says nothing before a BMC has been read.
func unmatchedModels(tables map[string]config.HostModel, seen []db.ModelsSeen) (notes []string) {
	const shown = 5
	if len(seen) == 0 {
		return nil
	}
	var withoutTable []string
	matched := map[string]bool{}
	for _, m := range seen {
		hasTable := false
		for name, table := range tables {
			if table.Matches(m.Vendor, m.Model) {
				matched[name], hasTable = true, true
			}
		}
		if !hasTable && len(withoutTable) < shown {
			withoutTable = append(withoutTable, fmt.Sprintf("%q %q", m.Vendor, m.Model))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		if matched[name] {
			continue
		}
		note := fmt.Sprintf("host_models.%s (%q %q) matches no BMC read so far, so it checks nothing",
			name, tables[name].Vendor, tables[name].Model)
		if len(withoutTable) > 0 {
			note += "; models with no table include " + strings.Join(withoutTable, ", ")
		}
		notes = append(notes, note)
	}
	return notes
}
