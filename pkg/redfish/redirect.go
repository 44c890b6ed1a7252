package redfish

import (
	"net/http"
	"net/url"
	"strings"
)

// redirection returns where a request should be sent next, or "" if the reply is final.
// A link to another host is returned as it is, for [Client.resolve] to refuse.
func (c *Client) redirection(req *request, r *reply) link {
	location := r.header.Get("Location")
	if r.status >= http.StatusBadRequest || location == "" || req.stream != nil {
		return ""
	}
	from := link(c.pathOf(req.link))
	to := locate(c.host(), from, strings.HasSuffix(string(req.link), "/"), location)
	if req.isChange() && !repeatsChange(req, r.status, from, link(c.pathOf(to))) {
		return ""
	}
	if req.provesLogin && !req.isChange() && !needsLogin(from, link(c.pathOf(to))) {
		return ""
	}
	return to
}

// locate completes a relative Location (RFC 9110, section 10.2.2). It also keeps to HTTPS where a BMC
// names itself with http, as one does whose web server sits behind its own TLS proxy.
func locate(host string, from link, fromFolder bool, location string) link {
	u, err := url.Parse(location)
	switch {
	case err != nil || strings.HasPrefix(location, "/") || strings.HasPrefix(location, "redfish/"):
	case u.Scheme == "" && u.Host == "":
		base := url.URL{Path: string(from)}
		if fromFolder {
			base.Path += "/"
		}
		return link(base.ResolveReference(u).RequestURI())
	case u.Scheme == "http" && u.Port() == "" && strings.EqualFold(u.Hostname(), host):
		return link(u.RequestURI())
	}
	return link(location)
}

// repeatsChange reports whether a redirect says that a change was not made, and that its URI was only misspelt.
// A 302 or a 303 may point to the result of a change that was made. A change never goes to another resource.
func repeatsChange(req *request, status int, from, to link) bool {
	switch status {
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return to == from || req.provesLogin && to != ""
	case http.StatusMovedPermanently:
		return to == from // only a trailing slash differs
	case http.StatusFound:
		return to == from && req.provesLogin
	}
	return false
}

// needsLogin reports whether reading the target of a redirect still proves a login. Some BMCs turn
// a wrong login away to a page that anyone may read.
func needsLogin(from, to link) bool {
	if to != "" && strings.EqualFold(from.id(), to.id()) {
		return true
	}
	return strings.HasPrefix(string(to), rootPath) && !containsFold(string(to), "session", "login", "odata", "$metadata")
}
