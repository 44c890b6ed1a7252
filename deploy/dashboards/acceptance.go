package dashboards

import (
	"fmt"

	"github.com/muster/muster/pkg/inventory"
)

func acceptance() board {
	verdict := func(v inventory.Verdict) query {
		return query{string(v), figure("", "muster_verdicts", fmt.Sprintf("verdict=%q", v))}
	}
	findings := func(severity string) string {
		return figure("check", "muster_findings", fmt.Sprintf("severity=%q", severity))
	}
	checks := func(severity string) query { return by("check", "sort_desc("+findings(severity)+")") }
	// A DPU has no entry. A machine that has lost its entry can make the difference negative.
	uncreated := fmt.Sprintf("clamp_min(%s - %s, 0)", total("muster_expected"), total("muster_machines", `kind!="dpu"`))
	const about = "Whether the hardware is what was ordered. `muster accept` names each machine and part."
	return board{"acceptance", "Acceptance", about, []row{
		{"Verdicts", [][]panel{{
			show(bigNumber("No data", "green", step(1, "red")), "Leaks", count,
				"Hosts and switches with a wet leak detector, waived or not, machines yet or not.",
				query{"leaks", figure("", "muster_leaks")}),
			show(bigNumber("No data", "green", step(1, "red")), "Rejected", count,
				"Machines with a defect that is not waived.", verdict(inventory.VerdictRejected)),
			show(bigNumber("No data", "green", step(1, "orange")), "Unverified", count,
				"Machines with no known defect, of which something could not be checked.",
				verdict(inventory.VerdictUnverified)),
			show(bigNumber("No data", "green", step(1, "blue")), "Pending", count,
				"Machines that are yet to be read or judged.", verdict(inventory.VerdictPending)),
			show(bigNumber("No data", "green", step(1, "orange")), "Not yet machines", count,
				"How many more entries there are than hosts, switches and shelves. No other panel here counts them, "+
					"and the site cannot be signed for while any is left.", query{"entries", uncreated}),
			show(bigNumber("No data", "green"), "Accepted", count,
				"Machines that can be signed for. A host and each of its DPUs count as one machine each.",
				verdict(inventory.VerdictAccepted)),
		}, {
			show(colouredLines(inventory.Verdicts(), "green", "red", "orange", "blue"), "Verdicts over time", count,
				"Machines by their last verdict.", by("verdict", figure("verdict", "muster_verdicts"))),
			show(lines(), "Rejections over time", count,
				"Machines that each check rejects. The lines fall as the punch list is worked off.",
				by("check", findings("reject"))),
		}}},
		{"Findings", [][]panel{{
			show(checkBars("red"), "Rejected by check", count,
				"Machines that each check rejects. A machine can count under several.", checks("reject")),
			show(checkBars("orange"), "Unverified by check", count,
				"Machines on which each check could not be completed.", checks("unverified")),
			show(checkBars("purple"), "Waived by check", count,
				"Machines with a finding that an operator has accepted.", checks("waived")),
			show(checkBars("text"), "Notes by check", count,
				"Machines with a finding that changes no verdict, such as a warning or other firmware.",
				checks("note")),
		}}},
	}}
}
