package redfish

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// dellDevice finds the BIOS's network device in a name such as "PXE Device 1: NIC in Slot 5 Port 1".
var dellDevice = regexp.MustCompile(`^(PXE|HTTP) Device (\d+):`)

// dellDeviceOf returns "Pxe" or "Http" and the device's number, as attributes spell them, or else nothing.
func dellDeviceOf(o bootOption) (kind, number string) {
	match := dellDevice.FindStringSubmatch(o.name)
	if match == nil {
		return "", ""
	}
	return match[1][:1] + strings.ToLower(match[1][1:]), match[2]
}

// dellBootSteps stages the order with a job, without which a restart does nothing.
func dellBootSteps(ctx context.Context, b *bootReading) ([]bootStep, error) {
	c, r, jobs := b.client, b.report, dellJobs{}
	options, err := b.portOptions(ctx)
	if len(options) == 0 {
		return nil, err
	}
	bios, err := c.readBIOS(ctx, r)
	if err != nil {
		return nil, err
	}
	// An option does not say which version of IP it uses. Only the BIOS does.
	options = slices.DeleteFunc(options, func(o bootOption) bool {
		kind, number := dellDeviceOf(o)
		return bios.current[kind+"Dev"+number+"Protocol"] == "IPv6"
	})
	if len(options) == 0 {
		return nil, nil
	}
	step := b.orderStep(options)
	step.next, err = dellLeadsNext(ctx, b, step, options)
	patchOrder := step.stage
	step.stage = func(ctx context.Context) error {
		if err := jobs.checkFree(ctx, c, r); err != nil {
			return err
		}
		// An iDRAC normally makes the job by itself, so a dry run has no more to show.
		if err := patchOrder(ctx); err != nil || c.config.DryRun != nil {
			return err
		}
		system, err := c.getPath(ctx, "system", r.SystemPath)
		if err != nil || !step.now && leads(entriesOf(system.body().get("Boot", "BootOrder")), options) {
			return afterChange(err)
		}
		return afterChange(jobs.ensure(ctx, c, r, bios.settings))
	}
	return []bootStep{step}, err
}

// dellLeadsNext reports whether one of the options comes first after a restart. A waiting job
// may hold only BIOS attributes, so it counts only with a staged order that can be seen.
func dellLeadsNext(ctx context.Context, b *bootReading, standard bootStep, options []bootOption) (bool, error) {
	_, waiting, err := dellJobs{}.read(ctx, b.client, b.report)
	if err != nil || !waiting {
		return standard.now, err
	}
	sources := dellLinks(b.system).get("BootOrder").link()
	if sources == "" {
		return standard.next, nil
	}
	staged, err := b.client.getIfReadable(ctx, sources.child("Settings"))
	if err != nil {
		return false, err
	}
	for source := range staged.body().get("Attributes", "UefiBootSeq").items() {
		if index, ok := source.get("Index").integer(); ok && index == 0 {
			return !source.get("Enabled").isFalse() && slices.ContainsFunc(options, func(o bootOption) bool {
				kind, number := dellDeviceOf(o)
				return source.get("Name").text() == "NIC."+kind+"Device."+number+"-1"
			}), nil
		}
	}
	return standard.next, nil
}
