package api

func (s *server) addFinds() {}
