// Package harness is what the tests of the whole service are written with. It runs Muster against a
// simulated fleet, on real PostgreSQL, NATS and sockets. Each test has a database and a stream of its own.
//
// A test builds a [Site], breaks something, waits for what Muster makes of it, and checks the hardware:
//
//	func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
//
//	func TestAHostWaitsForItsDPU(t *testing.T) {
//		t.Parallel()
//		s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1}) // s.Settings may be changed here.
//		host := s.Fleet.Hosts()[0]
//		host.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
//		s.Begin() // Starts the service, imports the inventory and powers the fleet on.
//		s.AwaitReason(host, reason.DPUNotFound)
//
//		host.DPUs[0].Plug()
//		s.AwaitReady()
//		s.Shell().Run(0, "wait").Prints("All 1 expected are ready")
//	}
//
// Wait for a condition with [Site.Await], and never for a time: the machine may be busy. Use the smallest
// fleet that shows the behaviour. All that a helper starts ends with the test.
//
// The rest of the package is for tests that need more:
//
//   - [Shell] runs the real binary, and [Start] any other program.
//   - [Link] stands between Muster and a server, so that a test can cut it.
//   - [StartNATS], [StartPostgres] and Cluster run servers that a test may configure or break.
//   - Netns is a network of the test's own, for real DHCP clients and routers.
//
// A package's own tests cannot import this package if the service imports theirs. They use the parts below it:
// testenv for a database or a stream, poll to wait, repo for the repository's root, capturetest for real BMCs'
// replies, dhcptest for a small DHCP server, and doctest for the manual's generated pages.
// A rule that is a pure function needs none of these: test it with a table.
package harness
