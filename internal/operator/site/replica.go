package site

// addReplica adds what the replica that answers knows of its own machine and servers.
// It must follow addPace, whose estimate it may withdraw.
func (s Site) addReplica(st *Status) {
	st.Notes = append(st.Notes, s.Notes.All()...)
	st.Notes = append(st.Notes, s.Store.Notes()...)
	if s.Bus == nil { // a benchmark reads a site without being a replica of it
		return
	}
	if err := s.Bus.Health(); err != nil {
		addBusFailure(st, err)
	}
}

// addBusFailure names NATS as what holds the site back. Rates from before its failure foretell nothing.
func addBusFailure(st *Status, err error) {
	const effect = "Events wait in the outbox, and each stage finds its work 5 s late."
	detail := err.Error() + ". " + effect
	st.Notes = append(st.Notes, detail)
	st.Pace.SecondsLeft = nil
	for phase, pace := range st.Pace.Phases {
		pace.SecondsLeft = nil
		st.Pace.Phases[phase] = pace
	}
	if limit := st.Pace.Limit; limit != nil && limit.Cause != LimitStalled {
		st.Pace.Limit = &Limit{Phase: limit.Phase, Cause: LimitStalled, Detail: detail}
	}
}
