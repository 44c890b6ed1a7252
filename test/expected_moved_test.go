package test

import "testing"

var twoHosts = []string{"MAC,Serial,Rack,U,User,Password",
	"02aa00000001,HOST-1,a1,1,root,one", "02aa00000002,HOST-2,a1,2,root,two"}

func TestAnOldSheetDoesNotUndoSwappedMACs(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	old := s.importing(twoHosts...)
	s.Run(0, old)
	s.Run(0, "expected set HOST-1 --mac 02aa00000009")
	s.Run(0, "expected set HOST-2 --mac 02aa00000001")
	s.Run(0, "expected set HOST-1 --mac 02aa00000002")
	s.Run(0, "expected set HOST-1 --name renamed")
	for _, flags := range []string{"", " --replace --yes"} {
		s.Run(0, old+flags).Mentions("row 2: is left out")
		s.wantEntries("1 host HOST-2 a1/2", "2 host HOST-1 a1/1")
		s.wantLogin("HOST-1", "root/one")
	}
}

func TestAnOldSheetAddsNoTwinAfterMACsWereShifted(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	old := s.importing(twoHosts...)
	s.Run(0, old)
	s.Run(0, "expected set HOST-2 --mac 02aa00000003")
	s.Run(0, "expected set HOST-1 --mac 02aa00000002")
	s.Run(0, old)
	s.wantEntries("2 host HOST-1 a1/1", "3 host HOST-2 a1/2")

	// Once its entry is removed, a MAC that was corrected is free to be listed again.
	s.Run(0, "expected remove HOST-1")
	s.Run(0, s.importing("MAC,Serial", "02aa00000002,HOST-7")+withSharedLogin).Mentions("Added 1,")
}

func TestARowThatTakesAnotherEntrysSerialIsNeverSilent(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	s.Run(0, s.importing(twoHosts...))
	shifted := s.importing(twoHosts[0], "02aa00000002,HOST-1,a1,1,root,one", "02aa00000003,HOST-2,a1,2,root,two")
	s.Run(1, shifted).Complains("02:aa:00:00:00:01 (HOST-1) has the same serial")
	s.Run(0, shifted+" --replace --yes")
	s.wantEntries("2 host HOST-1 a1/1", "3 host HOST-2 a1/2")

	s.Run(0, s.importing("MAC,Serial", "02aa00000003,HOST-1", "02aa00000002,HOST-2")).
		Mentions("row 2: takes the serial of the stored entry 02:aa:00:00:00:02")
	s.wantEntries("2 host HOST-2 a1/1", "3 host HOST-1 a1/2")
}

func TestASharedLoginIsOnlyForEntriesThatHaveNone(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	s.Run(0, s.importing(twoHosts...))
	grown := s.importing("MAC,Serial", "02aa00000001,HOST-1", "02aa00000002,HOST-2", "02aa00000003,HOST-3")
	s.Run(0, grown+withSharedLogin).Mentions("row 2: keeps its stored login")
	s.wantLogin("HOST-1", "root/one")
	s.wantLogin("HOST-3", "root/shared")

	s.Run(0, s.importing("MAC,Password", "02aa00000001,")+withSharedLogin)
	s.wantLogin("HOST-1", "root/shared")
	s.Run(0, s.importing("MAC,Serial", "02aa00000002,HOST-2")+withSharedLogin+" --replace --yes")
	s.wantLogin("HOST-2", "root/shared")
}

func TestATitleDoesNotTurnASwitchIntoAHost(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	s.Run(0, s.importing("Type,MAC,Serial", "switch,02bb00000001,SWITCH-1")+withSharedLogin)
	s.Run(0, s.importing("Servers", "MAC,Serial,User,Password", "02bb00000001,SWITCH-1,root,a",
		"02aa00000002,HOST-2,root,b"))
	s.wantEntries("2 host HOST-2 /", "1 switch SWITCH-1 /")

	s.Run(0, s.importing("MAC,Type", "02bb00000001,host")).Mentions("row 2: turns a stored switch into a host")
	s.wantEntries("2 host HOST-2 /", "1 host SWITCH-1 /")
}

func TestADynamicHostBMCGivesUpItsReservedAddress(t *testing.T) {
	t.Parallel()
	s := newSheetSite(t)
	s.Run(0, s.importing("MAC,Serial,IP", "02aa00000001,HOST-1,127.64.0.40")+withSharedLogin)
	s.Run(0, s.importing(`[{"bmc_mac_address": "02aa00000001", "interfaces":`,
		`[{"mac_address": "02aa00000001", "role": "host_bmc", "ip_allocation": "dynamic"}]}]`)+" --dry-run").
		Mentions("bmc_ip 127.64.0.40 -> (none)")
}
