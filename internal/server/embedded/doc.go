// Package embedded runs the PostgreSQL and NATS servers that Muster uses when
// it is given no external ones. Each keeps its files under a folder that the
// caller names; the two may share a folder. Begin at [StartPostgres] or [StartNATS].
package embedded
