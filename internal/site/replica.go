package site

// addReplica adds what the replica that answers knows of its own machine and servers.
func (s Site) addReplica(st *Status) {
	st.Notes = append(st.Notes, s.Notes.All()...)
}
