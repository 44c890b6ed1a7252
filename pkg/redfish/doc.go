// Package redfish reads and changes servers, DPUs, switches and power shelves through their BMCs.
//
// A probe is [NewClient], [Client.Root], [Client.Login] and [Client.Explore], over one
// connection. The BMC is not trusted: every read is bounded, its text is cleaned, and
// nothing it says can send a request to another host. Every error is an [*Error].
package redfish
