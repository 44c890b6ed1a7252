package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/test/harness"
)

// unkeyedReads lists the indexes, or tables, that a query may read other than by a key.
var unkeyedReads = map[string][]string{
	// The front of a queue.
	"AddressesOverdue":      {"addresses_reclaim"},
	"AddressesToReclaim":    {"addresses_reclaim"},
	"ClaimExpire":           {"claims_expiry"},
	"ConfigurationsHeld":    {"configurations_held"},
	"InspectionBacklogTake": {"inspection_backlog_pkey"},
	"InspectionWork":        {"inspection_backlog_pkey", "configurations_held"},
	"InspectionsDue":        {"due_events", "due_timers"},
	"DueSweep":              {"due_events", "due_timers"},
	"EndpointRoutine":       {"endpoints_routine"},
	"FreeExists":            {"free_spans_pkey"},
	"FreeSpanAwait":         {"free_spans_pkey"},
	"FreeSpanList":          {"free_spans_pkey"},
	"FreeSpanLock":          {"free_spans_pkey"},
	"FreeSpansAround":       {"free_spans_pkey"},
	"GateChangeNext":        {"gate_changes_at"},
	"GateChangeTake":        {"gate_changes_at"},
	"WaiterCall":            {"gate_waiters_line", "gate_waiters_called"},
	"WaiterTakeAll":         {"gate_waiters_line"},
	"HistoryTrim":           {"history_pkey"},
	"ProgressFirstBlocked":  {"progress_reason"},
	"WaitingHostPage":       {"waiting_hosts_pkey"},
	"OutboxAge":             {"outbox_pkey"},
	"OutboxTake":            {"outbox_pkey"},
	"ProgressBlocked":       {"progress_reason"},
	"WorkOwed": {
		"due_events", "due_timers", "outbox_pkey", "claims_expiry", "gate_changes_at", "addresses_reclaim",
		"inspection_backlog_pkey", "configurations_held",
	},
	// The few rows of one reason.
	"LeaksBeyondVerdicts": {"progress_reason", "alerts_reason"},
}

// smallTables do not grow with the fleet.
var smallTables = []string{
	"changed_entries", "configuration_moves", "count_deltas", "counts", "gate_slots", "rollouts", "settings", "skus",
}

// offPath are the queries that only an operator's request or a change of configuration runs.
var offPath = []string{
	"AddressRename", "AddressesWithin", "EndpointPage", "EndpointPageByReason",
	"ExpectedOfKinds", "ExpectedPage", "FreeSpanClear", "LookupPoolValue", "OccupiedClear",
	"PoolValuesUsed", "ProgressTimings", "RackKeepOnly", "RackPage", "RolloutAll",
}

type planNode struct {
	Type      string     `json:"Node Type"`
	Table     string     `json:"Relation Name"`
	Index     string     `json:"Index Name"`
	Condition string     `json:"Index Cond"`
	Plans     []planNode `json:"Plans"`
}

// A connection keeps its plans until the statistics change, which may be after ingestion is over.
func TestPlansUseKeysWhateverTheStatistics(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 2})
	s.Start()
	conn := s.SQL()
	check := func(state string) {
		for name, sql := range compiledQueries(t) {
			if slices.Contains(offPath, name) || strings.HasPrefix(name, "Verify") ||
				strings.HasPrefix(name, "Survey") {
				continue
			}
			for _, read := range unkeyedIn(t, conn, genericPlan(t, conn, sql)) {
				if !slices.Contains(unkeyedReads[name], read) {
					t.Errorf("on %s, %s reads %s without a key: rewrite it (see store.SessionSettings), or list it in this file", state, name, read)
				}
			}
		}
	}
	harness.Exec(t, conn, store.SessionSettings)
	check("new tables")
	harness.Exec(t, conn, "VACUUM ANALYZE")
	check("vacuumed empty tables")
	s.ImportFleet()
	s.PowerOn()
	s.AwaitReady()
	harness.Exec(t, conn, "VACUUM ANALYZE")
	check("the tables of a tiny site")
}

// compiledQueries returns the SQL that sqlc wrote, by name.
func compiledQueries(t *testing.T) map[string]string {
	queries := map[string]string{}
	files, _ := filepath.Glob("../internal/store/db/*.sql.go") // the pattern is well formed
	for _, file := range files {
		code, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile("`-- name: (\\w+) :\\w+\n([^`]*)`").FindAllStringSubmatch(string(code), -1) {
			queries[match[1]] = match[2]
		}
	}
	if len(queries) == 0 {
		t.Fatal("found no queries")
	}
	return queries
}

func genericPlan(t *testing.T, conn *pgx.Conn, sql string) planNode {
	harness.Exec(t, conn, "PREPARE planned AS "+sql)
	defer harness.Exec(t, conn, "DEALLOCATE planned")
	explain := "EXPLAIN (FORMAT JSON) EXECUTE planned"
	n := harness.Scan[int](t, conn,
		"SELECT cardinality(parameter_types) FROM pg_prepared_statements WHERE name = 'planned'")
	if n > 0 {
		explain += fmt.Sprintf("(NULL%s)", strings.Repeat(", NULL", n-1))
	}
	var plans []struct{ Plan planNode }
	err := json.Unmarshal(harness.Scan[[]byte](t, conn, explain, pgx.QueryExecModeSimpleProtocol), &plans)
	if err != nil {
		t.Fatal(err)
	}
	return plans[0].Plan
}

// unkeyedIn returns the scans that do not name both the index's first column and one that picks out a few rows.
func unkeyedIn(t *testing.T, conn *pgx.Conn, node planNode) (reads []string) {
	for _, child := range node.Plans {
		reads = append(reads, unkeyedIn(t, conn, child)...)
	}
	switch {
	case slices.Contains(smallTables, node.Table):
	case node.Type == "Seq Scan":
		reads = append(reads, node.Table)
	case node.Index != "":
		var equal []string
		for _, match := range regexp.MustCompile(`\((\w+) = `).FindAllStringSubmatch(node.Condition, -1) {
			equal = append(equal, match[1])
		}
		first := harness.Scan[string](t, conn, "SELECT pg_get_indexdef($1::text::regclass, 1, true)", node.Index)
		narrow := func(column string) bool {
			return !slices.Contains([]string{"gate", "kind", "phase", "pool", "reason", "role", "state"}, column)
		}
		if !slices.Contains(equal, first) || !slices.ContainsFunc(equal, narrow) {
			reads = append(reads, node.Index)
		}
	}
	return reads
}
