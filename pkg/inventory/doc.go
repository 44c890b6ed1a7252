// Package inventory holds Muster's plain domain types: addresses and identities,
// what a BMC reports, what the operator expects, and the events between stages.
//
// It does no I/O and imports no other part of Muster. Begin with [Report] and [Expected].
package inventory
