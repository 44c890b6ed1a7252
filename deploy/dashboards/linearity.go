package dashboards

func linearity() board {
	// Phases overlap and come in waves, so a BMC counts by the share of them that it has passed.
	size := query{fleetSize, aggregate("avg", "", figure("phase", "muster_phase_items", `state="done"`))}
	progress := aggregate("avg", "", perSecond("phase", "muster_phase_completed_total", `result="done"`))
	// It has the gaps of the series that are plotted against it, so that each point has both values.
	moving := query{fleetSize, size.expr + " and " + nonZero(progress)}
	perBMC := func(legend, expr string) query { return query{legend, ratio(expr, progress)} }
	rows := func(operation string) query {
		return perBMC(operation, aggregate("max", "", rate("muster_database_rows_total", `operation="`+operation+`"`)))
	}
	const flat = " Against the BMCs ingested so far: level points are linear ingestion, and points that climb are not."
	const about = "Whether a BMC costs the same however many came before it. " +
		"Choose a time range that covers one ingestion."
	return board{"linearity", "Linearity", about, []row{
		{"Cost of a BMC, by the size of the fleet", [][]panel{{
			show(scatter(), "Time per BMC", seconds,
				"Elapsed time for each BMC ingested. It also rises when BMCs arrive slowly, and at the very end."+flat,
				moving, perBMC("elapsed", "1")),
			show(scatter(), "CPU per BMC", seconds,
				"Processor time of all replicas for each BMC ingested, without PostgreSQL's."+flat,
				moving, perBMC("CPU", perSecond("", "process_cpu_seconds_total"))),
		}, {
			show(scatter(), "Database rows per BMC", number,
				"Rows that PostgreSQL read and wrote for each BMC ingested. A query that scans a table shows here first."+flat,
				moving, rows("read"), rows("written")),
			show(scatter(), "Database statements per BMC", number,
				"Statements of all replicas for each BMC ingested. Large batches lower it, "+
					"and idle polling raises it when few BMCs move."+flat,
				moving, perBMC("statements", perSecond("", "muster_database_statements_total"))),
		}}},
		{"Over time", [][]panel{{
			show(lines(), "Size of the fleet", count,
				"The horizontal axis of the panels above. A BMC counts by the share of the phases that it has passed.", size),
			show(phaseLines(), "Mean work per BMC", seconds,
				"From the start of work until a phase is passed. It should not follow the size of the fleet.",
				by("phase", mean("muster_phase_duration_seconds"))),
		}, {
			show(lines(), "Redfish requests per BMC", number,
				"Requests to BMCs for each BMC ingested, with retries and routine probes.",
				perBMC("requests", perSecond("", "muster_redfish_requests_total"))),
			show(phaseLines(), "Mean batch", number, "Keys in each transaction: one when idle, and more under load.",
				by("phase", mean("muster_batch_size"))),
			show(lines(), "Work started by the sweep", share,
				"Runs whose event never came. Without faults it is under 1%; more means that NATS loses events or is slow.",
				query{"sweep", ratio(perSecond("", "muster_work_started_total", `trigger="sweep"`),
					perSecond("", "muster_work_started_total"))}),
		}}},
	}}
}
