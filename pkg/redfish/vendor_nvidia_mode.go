package redfish

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// This file reads and sets a BlueField's mode.

const modeAttribute = "NicMode"

var modeNames = map[inventory.DPUMode]string{inventory.ModeDPU: "DpuMode", inventory.ModeNIC: "NicMode"}

func decodeMode(n node) inventory.DPUMode {
	for mode, name := range modeNames {
		if strings.EqualFold(n.text(), name) {
			return mode
		}
	}
	return ""
}

// dpuSettings is what a BlueField's OEM resource, or its BIOS, says about it.
type dpuSettings struct {
	mode    inventory.DPUMode
	baseMAC inventory.MAC
	// blank is set for a BIOS without attributes, and faulty for one that came with an error's status.
	blank, faulty bool
	// setMode is the target of the action that sets the mode, if there is one.
	setMode link
}

var dpuOEMShape = shape[dpuSettings]{decode: func(_ string, n node) dpuSettings {
	return dpuSettings{
		mode:    decodeMode(n.get("Mode")),
		baseMAC: n.get("BaseMAC").mac(),
		setMode: n.get("Actions", "#Mode.Set", "target").link(),
	}
}}

// readDPUBIOS allows for firmware before BF-24.07, which in NIC mode sends the attributes with a status of 500.
func (c *Client) readDPUBIOS(ctx context.Context, l link) (dpuSettings, error) {
	req := request{method: http.MethodGet, link: l}
	r, err := c.follow(ctx, &req)
	if err != nil {
		return dpuSettings{}, err
	}
	attributes := r.body().get("Attributes")
	bios := dpuSettings{mode: decodeMode(attributes.get(modeAttribute)), blank: attributes.isEmpty()}
	bios.faulty = r.status == http.StatusInternalServerError && bios.mode == inventory.ModeNIC
	if r.status >= http.StatusMultipleChoices && !bios.faulty {
		return dpuSettings{}, c.statusError(&req, r)
	}
	defer r.release()
	if err := r.checkObject(); err != nil && !bios.faulty {
		return dpuSettings{}, err
	}
	return bios, nil
}

// readDPUMode asks the OEM resource, and then the BIOS, which is all that old firmware has.
func (p *probe) readDPUMode(ctx context.Context) {
	dpu := p.report.DPU
	var silence error
	if p.system.nvidia != "" || dpu.Generation == 3 {
		oem, err := dpuOEMShape.fetch(ctx, p.client, cmp.Or(p.system.nvidia, p.system.link.child("Oem/Nvidia")))
		switch {
		case p.system.nvidia == "" && isMissing(err): // it was a guess
		case hasClass(err, ClassTimeout) && p.system.bios != "":
			silence = err // BF-24.04-5 never answers here in NIC mode
		default:
			p.tolerate(err)
		}
		dpu.Mode, dpu.PFMAC = oem.mode, oem.baseMAC
	}
	if dpu.Mode != "" || p.system.bios == "" {
		return
	}
	bios, err := p.client.readDPUBIOS(ctx, p.system.bios)
	if bios.mode != inventory.ModeNIC {
		p.require(silence)
	}
	// A BlueField-4 has no mode to wait for.
	if (bios.blank || isMissing(err)) && dpu.Generation != 4 {
		p.require(failure(ClassNotReady,
			"the DPU shows no BIOS attributes yet, so its mode is not known; it is probably still booting"))
	}
	dpu.Mode = bios.mode
	p.tolerate(err)
}

// SetDPUMode asks a BlueField for a mode, which takes effect when its host is power-cycled.
// A BlueField-3 has an action for that, and a BlueField-2 only a BIOS attribute.
func (c *Client) SetDPUMode(ctx context.Context, r *inventory.Report, mode inventory.DPUMode) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	name := modeNames[mode]
	if r.Kind != inventory.KindDPU || name == "" {
		return failure(ClassRedfish, "a %q cannot be put in mode %q", r.Kind, mode)
	}
	s, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return err
	}
	l := cmp.Or(nvidiaOEM(s.body()).link(), link(r.SystemPath).child("Oem/Nvidia"))
	oem, err := dpuOEMShape.fetch(ctx, c, l)
	silent := hasClass(err, ClassTimeout) && r.DPU != nil && r.DPU.Mode == inventory.ModeNIC
	if err != nil && !silent && !hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed) {
		return err
	}
	if oem.setMode != "" || oem.mode != "" || silent {
		target := cmp.Or(oem.setMode, l.child("Actions/Mode.Set"))
		_, err := c.change(ctx, http.MethodPost, target, "", properties{"Mode": name})
		return err
	}
	return c.setModeInBIOS(ctx, r, s.body().get("Bios").link(), name)
}

func (c *Client) setModeInBIOS(ctx context.Context, r *inventory.Report, l link, name string) (err error) {
	var bios dpuSettings
	if l != "" {
		bios, err = c.readDPUBIOS(ctx, l)
	}
	attributes := properties{modeAttribute: name}
	switch {
	case err != nil:
		return err
	case bios.faulty:
		return c.patch(ctx, l.child("Settings"), unread(), properties{"Attributes": attributes})
	case bios.mode != "":
		return c.SetBIOS(ctx, r, attributes)
	}
	return failure(ClassRedfish, "this DPU shows no mode that could be set: update its BMC's firmware, or let it boot")
}
