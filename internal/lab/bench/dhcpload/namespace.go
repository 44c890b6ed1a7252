package dhcpload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// The segment has room for maxClients. perfdhcp acts as its relay. As on a real site, the server reaches
// the segment through that relay, so that its address checks take no entries in the neighbour table.
const (
	prefix, relayAddress         = "10.0.0.0/10", "10.0.0.1"
	routerAddress, serverAddress = "10.64.0.1", "10.64.0.2"
	firstLease, lastLease        = "10.0.0.5", "10.63.255.254"
	link                         = "load"
	maxClients                   = 4_000_000
)

// findTools also looks in /usr/sbin, which is often not on the PATH.
func (r *rig) findTools() (err error) {
	packages := map[string]string{"cat": "coreutils", "ip": "iproute2", "nsenter": "util-linux", "perfdhcp": "kea-admin"}
	if slices.Contains(r.Servers, KeaPostgres) || slices.Contains(r.Servers, KeaMemfile) {
		packages["kea-dhcp4"], packages["kea-admin"] = "kea-dhcp4-server", "kea-admin"
	}
	r.tools = map[string]string{}
	r.tools["muster"], err = os.Executable()
	for tool, debian := range packages {
		for _, name := range []string{"/usr/sbin/" + tool, tool} {
			if path, err := exec.LookPath(name); err == nil {
				r.tools[tool] = path
			}
		}
		if r.tools[tool] == "" {
			err = errors.Join(err, fmt.Errorf("%s is not installed: Debian has it in %s", tool, debian))
		}
	}
	return err
}

// namespace is a network namespace with no name. A process holds it and ends when
// its input closes, so even a benchmark that is killed leaves none behind.
type namespace struct {
	nsenter string
	holder  *exec.Cmd
	input   io.Closer
}

func (r *rig) newNamespace() (_ *namespace, err error) {
	ns := &namespace{nsenter: r.tools["nsenter"], holder: exec.Command(r.tools["cat"])}
	ns.holder.SysProcAttr, err = inNewNamespace()
	if err != nil {
		return nil, err
	}
	ns.input, err = ns.holder.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := ns.holder.Start(); err != nil {
		return nil, fmt.Errorf("cannot make a network namespace, which needs root: %w", err)
	}
	return ns, nil
}

func (ns *namespace) close() {
	_ = ns.input.Close()
	_ = ns.holder.Wait() // Ctrl-C may have ended it
}

func (ns *namespace) pid() string { return strconv.Itoa(ns.holder.Process.Pid) }

// command inherits no variable: a MUSTER_* variable of the caller's could name a real site's database.
func (ns *namespace) command(ctx context.Context, environ []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, ns.nsenter, append([]string{"--net=/proc/" + ns.pid() + "/ns/net"}, args...)...)
	cmd.Env, cmd.SysProcAttr = append([]string{"LC_ALL=C"}, environ...), endingWithParent()
	return cmd
}

// connect joins the two namespaces with a veth pair.
func (r *rig) connect(ctx context.Context) (err error) {
	ip := func(ns *namespace, args ...string) {
		if err != nil {
			return
		}
		out, failure := ns.command(ctx, nil, append([]string{r.tools["ip"]}, args...)...).CombinedOutput()
		if failure != nil {
			err = fmt.Errorf("ip %s: %w: %s", strings.Join(args, " "), failure, out)
		}
	}
	ip(r.server, "link", "add", "name", link, "type", "veth", "peer", "name", link, "netns", r.load.pid())
	for ns, address := range map[*namespace]string{r.server: serverAddress, r.load: routerAddress} {
		ip(ns, "address", "add", address+"/30", "dev", link)
		ip(ns, "link", "set", link, "up")
		ip(ns, "link", "set", "lo", "up")
	}
	ip(r.load, "address", "add", relayAddress+"/32", "dev", link)
	ip(r.server, "route", "add", prefix, "via", routerAddress)
	return err
}

// overflows returns how many UDP packets have found their socket full.
func (ns *namespace) overflows() (int, error) {
	holder, err := procfs.NewProc(ns.holder.Process.Pid)
	if err != nil {
		return 0, err
	}
	snmp, err := holder.Snmp()
	if err != nil || snmp.Udp.RcvbufErrors == nil {
		return 0, cmp.Or(err, errors.New("the kernel does not count UDP overflows"))
	}
	return int(*snmp.Udp.RcvbufErrors), nil
}
