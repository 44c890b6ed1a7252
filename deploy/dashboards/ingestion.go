package dashboards

import (
	"fmt"

	"github.com/muster/muster/pkg/inventory"
)

// funnel has a query for each phase, since one query's series would come in the alphabet's order.
func funnel(state string) (queries []query) {
	for _, phase := range inventory.Phases() {
		items := figure("", "muster_phase_items", fmt.Sprintf("phase=%q", phase), fmt.Sprintf("state=%q", state))
		queries = append(queries, query{string(phase), items})
	}
	return queries
}

func ingestion() board {
	const wait, work = "muster_phase_wait_seconds", "muster_phase_duration_seconds"
	reasons := func(metric string) query {
		return by("reason", "sort_desc("+nonZero(figure("reason", metric))+")")
	}
	images := func(state string) query {
		return by("image", figure("image", "muster_rollout_bmcs", fmt.Sprintf("state=%q", state)))
	}
	return board{"ingestion", "Ingestion", "How far the site has come, how fast it moves, and what holds it back.", []row{
		{"Site", [][]panel{{
			show(bigNumber("No data", "green"), "Hosts", count, "Hosts that are ready, and hosts in the expected inventory.",
				query{"ready", figure("", "muster_machines", `kind="host"`, `state="ready"`)},
				query{"expected", figure("", "muster_expected", `kind="host"`)}),
			show(bigNumber("No data", "green"), "Racks complete", count,
				"Racks whose expected members are all ready, and all racks that have any. It can be a minute behind.",
				query{"complete", figure("", "muster_racks", `state="complete"`)}, query{"all", total("muster_racks")}),
			show(bigNumber("No estimate", "blue"), "Time left", seconds,
				"Until all that can move is ready, at the recent rates, as in `muster status`. "+
					"There is no estimate while BMCs remain and none moves.",
				query{"time left", figure("", "muster_time_left_seconds")}),
			show(bigNumber("No data", "green", step(1, "red")), "Held back", count,
				"Blocked BMCs, firmware roll-outs that have stopped, and 1 while `muster pause` holds all changes to hardware.",
				query{"blocked", total("muster_blocked")}, query{"roll-outs stopped", figure("", "muster_rollouts_stopped")},
				query{"paused", figure("", "muster_changes_paused")}),
		}}},
		{"Funnel", [][]panel{{
			show(bars("green"), "Funnel: done", count,
				"BMCs that have passed each phase. A host and each of its DPUs count as one BMC each.", funnel("done")...),
			show(bars("blue"), "Funnel: pending", count,
				"BMCs that are in each phase and go on unaided. In dhcp, expected BMCs that have yet to ask for an address.",
				funnel("pending")...),
			show(bars("red"), "Funnel: blocked", count, "BMCs that may need an operator, by the phase that holds them.",
				funnel("blocked")...),
			show(bars("text"), "Funnel: skipped", count, "BMCs that have no further to go, such as a DPU in NIC mode.",
				funnel("skipped")...),
		}}},
		{"Progress", [][]panel{{
			show(phaseLines(), "Cumulative curve", count,
				"BMCs that have passed each phase. Straight lines are linear ingestion; "+
					"a gap that widens lies before the slowest phase.",
				by("phase", figure("phase", "muster_phase_items", `state="done"`))),
			show(phaseLines(), "Rate per phase", eachSec, "BMCs that pass each phase in a second, over all replicas.",
				by("phase", perSecond("phase", "muster_phase_completed_total", `result="done"`))),
		}, {
			show(phaseLines(), "Backlog", count,
				"BMCs pending in each phase. `muster status` names the setting that limits it, if one does.",
				by("phase", figure("phase", "muster_phase_backlog"))),
			show(phaseLines(), "Time left per phase", seconds,
				"Until each phase is done, at its recent rate and no sooner than the phases before it.",
				by("phase", figure("phase", "muster_phase_time_left_seconds"))),
		}}},
		{"Firmware", [][]panel{{
			show(troubleLines(), "Firmware: done", count, "Flashes of each image whose new version has been read back.",
				images("done")),
			show(troubleLines(), "Firmware: running", count,
				"BMCs that are being flashed with each image. Each success widens the wave, and a failure narrows it.",
				images("running")),
			show(troubleLines(), "Firmware: waiting", count, "BMCs that have yet to get each image.", images("waiting")),
		}, {
			show(troubleLines(), "Firmware: failed", count, "BMCs that are blocked on each image, or late with it.",
				images("failed")),
			show(lines(), "Firmware: time left", seconds,
				"For the waves that remain of each image, as in `muster rollouts list`.",
				by("image", figure("image", "muster_rollout_time_left_seconds"))),
		}}},
		{"Reasons", [][]panel{{
			show(reasonBars("red"), "Blocked by reason", count,
				"Why BMCs are blocked. `muster status` gives the next step for each reason, "+
					"and `muster explain` one BMC's story.", reasons("muster_blocked")),
			show(reasonBars("blue"), "Waiting by reason", count, "What pending BMCs wait for, other than their turn.",
				reasons("muster_waiting")),
			show(reasonBars("orange"), "Alerts by reason", count,
				"Trouble that holds no machine back, such as a serial that differs from its entry.", reasons("muster_alerts")),
		}}},
		{"Wait and work", [][]panel{{
			show(phaseLines(), "Wait, median", seconds,
				"From entering a phase until work starts, for the BMCs that passed it just then. "+
					"In dhcp it includes the time until a BMC is powered on.", by("phase", quantile(0.5, wait))),
			show(phaseLines(), "Wait, 99th percentile", seconds,
				"The same for the slowest 1%. A long wait with short work calls for more slots or replicas.",
				by("phase", quantile(0.99, wait))),
		}, {
			show(phaseLines(), "Work, median", seconds,
				"From the start of work until the phase is passed, with retries and waits for other BMCs.",
				by("phase", quantile(0.5, work))),
			show(phaseLines(), "Work, 99th percentile", seconds,
				"The same for the slowest 1%: slow BMCs, firmware and reboots show here.", by("phase", quantile(0.99, work))),
		}}},
	}}
}
