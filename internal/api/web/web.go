// Package web is the status page: static files that hold nothing about a site, and ask the API for all of it.
package web

import (
	"cmp"
	"embed"
	"net/http"
	"path"
)

//go:embed index.html assets
var files embed.FS

// policy allows nothing inline and nothing from elsewhere. With no trusted type to be had,
// the browser refuses to parse any string as markup, whatever a script does with a BMC's text.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// contentTypes are fixed here, since the system's own table may name one that a browser will not run.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Register adds the page at / and its files under /assets/.
func Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", serve)
	mux.HandleFunc("GET /assets/{name}", serve)
}

func serve(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.URL.Path[1:], "index.html")
	content, err := files.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	_, _ = w.Write(content) // the client has gone
}
