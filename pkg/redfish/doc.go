// Package redfish reads and changes servers, DPUs, switches and power shelves through their BMCs.
//
// A probe is [NewClient], [Client.Root], [Client.Login] and [Client.Explore], over one
// connection. The BMC is not trusted: every read is bounded, its text is cleaned, and
// nothing it says can send a request to another host. Every error is an [*Error].
//
// Begin with client.go. The other files are grouped by their first word:
//
//   - login*: logging in, by Basic authentication or by session
//   - explore*: building a report
//   - change*: the writes, and watching the tasks that they start
//   - vendor*: what differs between makers, with one file or a few for each
//   - http*, json*: the connection, and the lenient decoding of replies
package redfish
