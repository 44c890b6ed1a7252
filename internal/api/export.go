package api

func (s *server) addExport() {}
