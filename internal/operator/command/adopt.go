package command

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/operator/diagnose"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const leasedDPU = "a DPU with a lease needs no entry: Muster pairs it with its host"

// Adopt adds an entry, and never replaces an entry. A DPU becomes a port in its host's entry.
func (s Runner) Adopt(ctx context.Context, a client.Adoption, dryRun bool) (result client.Adopted, _ error) {
	entry, err := adoptedEntry(a)
	if err != nil {
		return result, refusedEdit(err)
	}
	err = s.editInventory(ctx, dryRun, func(ctx context.Context, tx siteTx) error {
		listed, err := tx.ExpectedAmong(ctx, []inventory.MAC{a.MAC})
		result = client.Adopted{Entry: a.MAC, Existing: len(listed) > 0}
		if err != nil || result.Existing {
			return err
		}
		write := entry
		if a.Kind == inventory.KindDPU {
			write, err = tx.hostWithPort(ctx, a, entry.Login)
		} else {
			if err := tx.refuseListedSerial(ctx, a); err != nil {
				return err
			}
			_, err = tx.admit(ctx, &write)
		}
		if err != nil {
			return err
		}
		result.Entry = write.BMCMAC
		tx.Note(a.MAC, "", "adopted", "by an operator")
		return tx.writeEntries(ctx, []*expected.Entry{&write}, nil)
	})
	return result, refusedEdit(err)
}

// adoptedEntry applies the checks that a typed entry gets.
// A serial that fails them is left out, and so is never a mismatch.
func adoptedEntry(a client.Adoption) (expected.Entry, error) {
	edit := client.Edit{
		MAC: new(a.MAC.String()), Serial: &a.Serial, Username: &a.Username, Password: &a.Password, Rack: &a.Rack,
	}
	switch a.Kind {
	case inventory.KindHost:
		edit.DPUPolicy = &a.DPUPolicy
	case inventory.KindDPU:
		if !a.IP.IsValid() {
			return expected.Entry{}, refusal.Invalid.Errorf(leasedDPU)
		}
		if a.Username == "" {
			edit.Username, edit.Password = new("default"), new("")
		}
	case inventory.KindSwitch, inventory.KindPowerShelf:
		edit.Kind = new(string(a.Kind))
	default:
		return expected.Entry{}, refusal.Invalid.Errorf("kind must be host, dpu, switch or power_shelf")
	}
	if a.IP.IsValid() {
		edit.IP = new(a.IP.String())
	}
	if file, err := expected.NewEntry(edit); err == nil {
		return file.Entries[0], nil
	}
	edit.Serial = new("unknown")
	file, err := expected.NewEntry(edit)
	if err != nil {
		return expected.Entry{}, err
	}
	file.Entries[0].Serial = ""
	return file.Entries[0], nil
}

// refuseListedSerial keeps a second entry from blocking a machine as a duplicate of itself.
func (tx siteTx) refuseListedSerial(ctx context.Context, a client.Adoption) error {
	serial := inventory.NormalizeSerial(a.Serial)
	if serial == "" {
		return nil
	}
	listers, err := tx.CompareListers(ctx, []string{string(serial)})
	if err != nil {
		return err
	}
	holders, err := tx.SerialHolders(ctx, []string{string(serial)}, []string{string(a.Kind)}, 1)
	var other inventory.MAC
	switch {
	case len(listers) > 0:
		other = listers[0].MAC
	case len(holders) > 0:
		other = holders[0].MAC
	default:
		return err
	}
	flags := []string{"mac", a.MAC.String()}
	if a.IP.IsValid() {
		flags = append(flags, "ip", a.IP.String())
	}
	return refusal.Conflict.Errorf("the entry of %s has its serial, %s; "+
		"if that is this machine under a wrong MAC, run `%s`", other, serial, diagnose.SetCommand(other, flags...))
}

// hostWithPort returns the entry of a DPU's host, with the DPU's BMC as its first port.
func (tx siteTx) hostWithPort(ctx context.Context, a client.Adoption, login inventory.Login) (expected.Entry, error) {
	if a.Host.IsZero() {
		serials := []string{string(inventory.NormalizeSerial(a.Serial))}
		hosts, err := tx.SerialHolders(ctx, serials, []string{record.RoleClaim}, 2)
		if err != nil {
			return expected.Entry{}, err
		}
		if len(hosts) != 1 {
			return expected.Entry{}, refusal.Conflict.Errorf(
				"it is a DPU, and its serial, %q, is listed by %d hosts, not one: "+
					"adopt it with its host, or once Muster has explored that host", a.Serial, len(hosts))
		}
		a.Host = hosts[0].MAC
	}
	stored, err := tx.storedEntries(ctx, []inventory.MAC{a.Host})
	if err != nil {
		return expected.Entry{}, err
	}
	host := stored[a.Host]
	if host == nil || host.Kind != inventory.KindHost {
		return expected.Entry{}, refusal.Conflict.Errorf("it is a DPU, and %s has no entry as a host", a.Host)
	}
	port := inventory.ExpectedNIC{MAC: a.MAC, FixedIP: a.IP, BMC: true}
	if login.Password != "" {
		port.Login = login
	}
	others := slices.DeleteFunc(host.NICs, func(nic inventory.ExpectedNIC) bool { return nic.MAC == a.MAC })
	host.NICs = slices.Insert(others, 0, port)
	return expected.Entry{Expected: *host, Where: "the entry of " + a.Host.String()}, nil
}
