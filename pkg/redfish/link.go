package redfish

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

const rootPath = "/redfish/v1/"

// link is a URI as a BMC gave it. Only [Client.resolve] turns one into a request target.
type link string

// link reads {"@odata.id": …}, or a bare URI.
func (n node) link() link {
	if n.isObject() {
		n = n.field("@odata.id")
	}
	if !n.isString() {
		return ""
	}
	// An overlong link stays just long enough to be refused.
	s := n.raw()
	if len(s) > maxLinkBytes {
		s = strings.Clone(s[:maxLinkBytes+1])
	}
	return link(s)
}

// links reads an array of links. It keeps one more than maxMembers, so that excess shows.
func (n node) links() (links []link) {
	for item := range n.items() {
		if l := item.link(); l != "" && len(links) <= maxMembers {
			links = append(links, l)
		}
	}
	return links
}

// path is the form in which links are compared: no fragment and no trailing slash.
func (l link) path() string {
	s, _, _ := strings.Cut(string(l), "#")
	return strings.TrimRight(s, "/")
}

// id is the last segment, which by convention is the resource's Id.
func (l link) id() string {
	path := l.path()
	return clean(path[strings.LastIndexByte(path, '/')+1:], maxTextBytes)
}

func (l link) child(name string) link { return link(l.path() + "/" + name) }

func (l link) withQuery(query string) link {
	s, _, _ := strings.Cut(string(l), "#")
	if strings.Contains(s, "?") {
		return link(s + "&" + query)
	}
	return link(s + "?" + query)
}

// resolve returns the request target for l, and refuses a link that leaves this BMC.
func (c *Client) resolve(l link) (string, error) {
	s, _, _ := strings.Cut(string(l), "#")
	if len(l) > maxLinkBytes {
		return "", failure(ClassRedfish, "the BMC gave a link of more than %d bytes", maxLinkBytes)
	}
	if strings.HasPrefix(s, "/") && !strings.HasPrefix(s, "//") {
		return escapeTarget(s), nil
	}
	if strings.HasPrefix(s, "redfish/") {
		return escapeTarget("/" + s), nil
	}
	u, err := url.Parse(s)
	if err != nil || u.Host == "" || strings.HasPrefix(u.Path, "//") {
		return "", failure(ClassRedfish, "the BMC gave a link that cannot be followed: %.100q", s)
	}
	// A BMC behind a port mapping names itself without the port.
	host, port, _ := net.SplitHostPort(c.config.Address)
	samePort := u.Port() == port || u.Port() == "" || u.Port() == "443"
	if !strings.EqualFold(u.Hostname(), host) || !samePort || u.Scheme != "" && u.Scheme != "https" {
		return "", failure(ClassRedfish, "not following a link to another host or service, %.200q", u.Host+u.Path)
	}
	return escapeTarget(u.RequestURI()), nil
}

// pathOf is resolve for a path that goes into a report; it is "" for a bad link.
func (c *Client) pathOf(l link) string {
	target, _ := c.resolve(l)
	return link(target).path()
}

// escapeTarget encodes the bytes that could break out of a request line.
func escapeTarget(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return s
	}
	var out []byte
	for _, c := range []byte(s) {
		if c <= ' ' || c > '~' {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
