package api

import "net/http"

func (s *server) addPage(*http.ServeMux) {}
