package dashboards

func serviceHealth() board {
	const dhcp, errors = "muster_dhcp_packets_total", "muster_redfish_errors_total"
	const served = `"offer|ack|nak|inform|decline|release"`
	eachReplica := func(expr string) query { return by("instance", aggregate("sum", "instance", expr)) }
	lacking := func(metric string) string { return aggregate("sum", "", "1 - "+of(metric)) }
	const about = "Muster's replicas, and what they depend on: DHCP, addresses, BMCs, NATS and PostgreSQL."
	return board{"service-health", "Service health", about, []row{
		{"Replicas", [][]panel{{
			show(bigNumber("0", "red", step(1, "green")), "Replicas up", count, "Replicas that answered their last scrape.",
				query{"up", aggregate("count", "", of("muster_database_up"))}),
			show(bigNumber("No data", "green", step(1, "red")), "Without PostgreSQL", count,
				"Replicas that could not read the database, or found it read-only. They answer no DHCP packet and change nothing.",
				query{"replicas", lacking("muster_database_up")}),
			show(bigNumber("No data", "green", step(1, "orange")), "Without NATS", count,
				"Replicas that JetStream did not answer. Work goes on, five seconds later in each phase.",
				query{"replicas", lacking("muster_nats_up")}),
		}, {
			show(lines(), "CPU", share, "Processor time of each replica. 100% is one core.",
				eachReplica(rate("process_cpu_seconds_total"))),
			show(lines(), "Memory", byteCount, "Resident memory of each replica.",
				eachReplica(of("process_resident_memory_bytes"))),
			show(phaseLines(), "Internal failures", eachSec,
				"Runs that failed inside Muster and were put off. The log has each error.",
				by("phase", perSecond("phase", "muster_work_failed_total"))),
		}}},
		{"DHCP and addresses", [][]panel{{
			show(lines(), "DHCP outcomes", packets, "Packets that were answered or recorded.",
				by("outcome", perSecond("outcome", dhcp, "outcome=~"+served))),
			show(troubleLines(), "DHCP drops", packets,
				"Packets that got no answer, by cause. no_segment is a relay that no segment covers; "+
					"overload and error are Muster's own trouble.",
				by("outcome", nonZero(perSecond("outcome", dhcp, "outcome!~"+served)))),
		}, {
			show(fillBars("segment"), "Segment fill", share, "The share of each segment's addresses that is taken.",
				by("segment", fill("segment", "muster_segment_addresses"))),
			show(fillBars("pool"), "Pool fill", share, "The share of each pool's values that is taken.",
				by("pool", fill("pool", "muster_pool_values"))),
		}}},
		{"Redfish", [][]panel{{
			show(troubleLines(), "Redfish errors by class", eachSec,
				"Conversations with BMCs that failed, by what went wrong.", by("class", nonZero(perSecond("class", errors)))),
			show(troubleLines(), "Redfish errors by vendor", eachSec,
				"The same by the vendor that the BMC named, which is unknown if it never answered.",
				query{"{{vendor}}: {{class}}", nonZero(perSecond("vendor, class", errors))}),
		}, {
			show(lines(), "Redfish requests", eachSec, "Requests to BMCs, counted as each conversation ends.",
				query{"requests", perSecond("", "muster_redfish_requests_total")}),
			show(phaseLines(), "Conversations under way", count,
				"Open conversations with BMCs, over all replicas. A level top is a concurrency setting at its limit.",
				by("phase", aggregate("sum", "phase", of("muster_jobs_in_flight")))),
		}}},
		{"Events", [][]panel{{
			show(lines(), "Outbox age", seconds,
				"Age of the oldest event that JetStream has yet to take. It grows while NATS is away.",
				query{"oldest", figure("", "muster_outbox_age_seconds")}),
			show(phaseLines(), "Consumer lag", count, "Events in JetStream that no replica has fetched for each phase.",
				by("phase", figure("phase", "muster_consumer_lag_events"))),
			show(phaseLines(), "Queue age", seconds,
				"How long the front of each phase's queue has been due. It grows without end if no replica has the role.",
				by("phase", figure("phase", "muster_phase_overdue_seconds"))),
		}}},
		{"Database", [][]panel{{
			show(lines(), "Database pool", share,
				"The share of database.max_connections that each replica had in use when it was scraped.",
				by("instance", ratio(aggregate("sum", "instance", of("muster_database_connections", `state="busy"`)),
					aggregate("sum", "instance", of("muster_database_connections_limit"))))),
			show(lines(), "Waiting for a connection", number,
				"How many callers in each replica waited for a connection, on average. "+
					"If it stays above 1 while PostgreSQL has CPU to spare, raise database.max_connections.",
				eachReplica(rate("muster_database_connection_wait_seconds_total"))),
			show(lines(), "Statements", eachSec, "Statements that each replica sends to PostgreSQL.",
				eachReplica(rate("muster_database_statements_total"))),
		}}},
	}}
}
