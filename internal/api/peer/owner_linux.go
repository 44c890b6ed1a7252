package peer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// socketID is struct inet_diag_sockid of sock_diag(7). Ports and addresses are in network order.
type socketID struct {
	SourcePort, DestinationPort [2]byte
	Source, Destination         [16]byte
	Interface                   uint32
	Cookie                      [2]uint32
}

// diagRequest is struct inet_diag_req_v2, behind its netlink header.
type diagRequest struct {
	Header                          unix.NlMsghdr
	Family, Protocol, Extensions, _ uint8
	States                          uint32
	ID                              socketID
}

// diagReply is struct inet_diag_msg.
type diagReply struct {
	Family, State, Timer, Retransmits          uint8
	ID                                         socketID
	Expires, ReadQueue, WriteQueue, UID, Inode uint32
}

// sendingStates are the TCP states of a client that awaits its answer. A client may shut down its sending half first.
var sendingStates = []uint8{unix.BPF_TCP_ESTABLISHED, unix.BPF_TCP_FIN_WAIT1, unix.BPF_TCP_FIN_WAIT2}

// socketOwner asks the kernel for the one socket that is connected from one address to the other.
// That is a hash lookup, where /proc/net/tcp would list the connection to every BMC as well.
func socketOwner(_ context.Context, from, to netip.AddrPort) (UID, error) {
	reply, err := askKernel(newDiagRequest(from, to))
	if errors.Is(err, unix.ENOENT) {
		return 0, errNoSocket
	}
	if err != nil {
		return 0, fmt.Errorf("sock_diag: %w", err)
	}
	// A socket that its process has closed has no inode, and may show uid 0 whoever owned it.
	// And where the connection has gone altogether, the kernel offers a listener on the same port.
	if reply.Inode == 0 || !slices.Contains(sendingStates, reply.State) {
		return 0, errNoSocket
	}
	return UID(reply.UID), nil
}

func newDiagRequest(from, to netip.AddrPort) diagRequest {
	const noCookie = ^uint32(0)
	r := diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP}
	if from.Addr().Is4() {
		r.Family = unix.AF_INET // This also finds an IPv6 socket with a mapped address.
	}
	r.Header = unix.NlMsghdr{Len: uint32(binary.Size(r)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	r.ID.Cookie = [2]uint32{noCookie, noCookie}
	binary.BigEndian.PutUint16(r.ID.SourcePort[:], from.Port())
	binary.BigEndian.PutUint16(r.ID.DestinationPort[:], to.Port())
	copy(r.ID.Source[:], from.Addr().AsSlice())
	copy(r.ID.Destination[:], to.Addr().AsSlice())
	return r
}

func askKernel(request diagRequest) (diagReply, error) {
	packet, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return diagReply{}, err
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return diagReply{}, err
	}
	defer unix.Close(fd)
	if err := unix.Sendto(fd, packet, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return diagReply{}, err
	}
	// The kernel has queued its reply by the time that the send returns.
	buffer := make([]byte, 4096)
	n, _, err := unix.Recvfrom(fd, buffer, unix.MSG_DONTWAIT)
	if err != nil {
		return diagReply{}, err
	}
	return decodeDiagReply(buffer[:n])
}

func decodeDiagReply(packet []byte) (diagReply, error) {
	var header unix.NlMsghdr
	n, err := binary.Decode(packet, binary.NativeEndian, &header)
	if err != nil {
		return diagReply{}, err
	}
	if header.Type != unix.SOCK_DIAG_BY_FAMILY {
		var failure unix.NlMsgerr
		_, err = binary.Decode(packet[n:], binary.NativeEndian, &failure)
		return diagReply{}, errors.Join(err, syscall.Errno(-failure.Error))
	}
	var reply diagReply
	_, err = binary.Decode(packet[n:], binary.NativeEndian, &reply)
	return reply, err
}
