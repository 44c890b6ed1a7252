package peer

import (
	"context"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

const lsofTimeout = 10 * time.Second

// lsofTurn keeps a flood of requests from starting a flood of processes.
var lsofTurn sync.Mutex

// askLsof finds the user whose process holds the socket that is connected from one address to the other.
// Unless it runs as root, lsof sees only its own user's processes, so every other user gets an error.
// This file is built on Linux too, so that tests can run it.
func askLsof(ctx context.Context, program string, from, to netip.AddrPort) (UID, error) {
	lsofTurn.Lock()
	defer lsofTurn.Unlock()
	ctx, cancel := context.WithTimeout(ctx, lsofTimeout)
	defer cancel()
	port := fmt.Sprint("-iTCP:", from.Port())
	listing, err := exec.CommandContext(ctx, program, "-n", "-P", "-w", port, "-F", "un").Output()
	if err != nil {
		return 0, fmt.Errorf("lsof: %w", err)
	}
	return ownerInListing(string(listing), from, to)
}

// ownerInListing reads lsof's fields, one to a line: p starts a process, u is its user, and n names a socket.
func ownerInListing(listing string, from, to netip.AddrPort) (UID, error) {
	user := ""
	for line := range strings.SplitSeq(listing, "\n") {
		switch {
		case strings.HasPrefix(line, "p"):
			user = ""
		case strings.HasPrefix(line, "u"):
			user = line[1:]
		case strings.HasPrefix(line, "n") && connects(line[1:], from, to):
			uid, err := strconv.ParseUint(user, 10, 32)
			return UID(uid), err
		}
	}
	return 0, errNoSocket
}

// connects reads a name such as 127.0.0.1:50000->127.0.0.1:8080.
func connects(name string, from, to netip.AddrPort) bool {
	localText, remoteText, _ := strings.Cut(name, "->")
	local, localErr := netip.ParseAddrPort(localText)
	remote, remoteErr := netip.ParseAddrPort(remoteText)
	return localErr == nil && remoteErr == nil && unmap(local) == from && unmap(remote) == to
}
