package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// view is a BMC at one moment. It fills the slots of the shared bodies.
type view struct {
	state
	site *model.Site
	addr func(inventory.MAC) netip.Addr
	// cards lacks a DPU that was taken out of a replayed host, whose tree may still name it.
	cards []card

	// delay and broken gather the faults of the resources that the answer includes.
	delay  time.Duration
	broken int
}

type card struct {
	serial string
	pf     inventory.MAC
	model  *model.Model
}

func (v *view) card(index uint16) card {
	if int(index) >= len(v.cards) {
		return card{model: v.model}
	}
	return v.cards[index]
}

func (b *BMC) view(site *model.Site) *view {
	v := &view{state: b.state, site: site, addr: b.fleet.relay.Addr, cards: make([]card, len(b.cards))}
	for i, c := range b.cards {
		v.cards[i] = card{c.serial, c.PFMAC, c.model}
	}
	return v
}

func (b *BMC) read(r *request) answer {
	if id, ok := strings.CutPrefix(r.path, taskMonitors+"/"); ok {
		return b.monitor(id)
	}
	a := answer{status: http.StatusOK, view: b.view(r.site)}
	if r.route().Write.Method() == http.MethodPatch {
		a = a.with("ETag", b.etag(r.path))
	}
	return a
}

// render appends the answer to a GET, or returns a refusal.
func (v *view) render(buf []byte, r *request) ([]byte, answer) {
	resource := v.Resource(r.path)
	if resource == nil {
		return buf, notFound(r.path)
	}
	options, err := tree.ParseQuery(r.URL.RawQuery, v.site.Expand)
	switch {
	case errors.Is(err, tree.ErrUnsupported):
		return buf, refuse(http.StatusNotImplemented, "QueryNotSupported", "This BMC does not offer that query.")
	case err != nil:
		return buf, badRequest("QueryParameterValueFormatError", "The query is malformed or out of range.")
	case v.faults.IgnoreExpand:
		options.Levels = 0
	}
	options.PageSize, options.Thin = v.faults.PageSize, v.faults.ThinExpand
	buf, err = resource.Append(buf, v, options)
	switch {
	case err != nil:
		return buf, refuse(http.StatusInsufficientStorage, "InsufficientStorage", "The expanded answer is too large.")
	case v.broken != 0:
		return buf, broken(v.broken)
	}
	return buf, answer{status: resource.Status}
}

// Resource implements [tree.Source].
func (v *view) Resource(path string) *tree.Resource {
	v.broken = max(v.broken, v.faults.brokenStatus(path))
	if strings.HasSuffix(path, "/FirmwareInventory") {
		v.delay = v.faults.SlowFirmware
	}
	return v.withParts(path, v.vendor.resource(v, path))
}

func (v *view) standardResource(path string) *tree.Resource {
	// These resources come and go, so they are not among the site's compiled bodies.
	for _, body := range []object{v.sessionBody(path), v.taskBody(path), v.flashBody(path)} {
		if body != nil {
			return tree.Compile(body)
		}
	}
	return v.site.Resource(path)
}

// decoded returns a copy of a resource to change, with its slots filled, or nil for nil.
func (v *view) decoded(resource *tree.Resource) object {
	if resource == nil {
		return nil
	}
	rendered, err := resource.Append(nil, v, tree.Options{})
	dec := json.NewDecoder(bytes.NewReader(rendered))
	dec.UseNumber()
	var body object
	if err != nil || dec.Decode(&body) != nil {
		return nil
	}
	return body
}

// amended returns the resource with the properties of over merged in, or nil for nil.
func (v *view) amended(resource *tree.Resource, over object) *tree.Resource {
	body := v.decoded(resource)
	if body == nil {
		return nil
	}
	return tree.Compile(overlay(body, over))
}

// overlay merges over into body, object by object, and returns body.
func overlay(body, over object) object {
	for key, value := range over {
		under, wasObject := body[key].(object)
		if inner, isObject := value.(object); wasObject && isObject {
			value = overlay(under, inner)
		}
		body[key] = value
	}
	return body
}

// AppendSlot implements [tree.Source].
func (v *view) AppendSlot(buf []byte, s tree.Slot) []byte {
	switch s.Field {
	case tree.Serial:
		return tree.AppendEscaped(buf, v.serial)
	case tree.ServiceTag:
		return v.id.appendCode(buf)
	case tree.PartSerial:
		return v.id.appendCode(strconv.AppendInt(append(buf, 'P'), 1000+int64(s.Index), 10))
	case tree.UUID:
		return v.id.appendUUID(buf, s.Index)
	case tree.BMCMAC:
		return appendMAC(buf, v.mac, s.Style)
	case tree.PortMAC, tree.LocalMAC:
		return appendMAC(buf, v.id.mac(s), s.Style)
	case tree.CardSerial:
		return tree.AppendEscaped(buf, v.card(s.Index).serial)
	case tree.CardPart:
		return append(buf, v.card(s.Index).model.Part...)
	case tree.CardName:
		return append(buf, v.card(s.Index).model.CardName...)
	case tree.CardMAC:
		return appendMAC(buf, v.card(s.Index).pf, s.Style)
	case tree.Address:
		return v.addr(v.mac).AppendTo(buf)
	case tree.Now:
		return v.appendTime(buf, v.now())
	case tree.SystemResetTime:
		return v.appendTime(buf, time.Unix(v.systemReset, 0))
	case tree.ManagerResetTime:
		return v.appendTime(buf, time.Unix(v.managerReset, 0))
	case tree.Power:
		return append(buf, v.powerState()...)
	case tree.BootProgress:
		return append(buf, v.bootProgress()...)
	case tree.OverrideTarget:
		return append(buf, v.override.target...)
	case tree.OverrideEnabled:
		return append(buf, v.override.enabled...)
	case tree.Mode:
		return append(buf, v.modeName()...)
	case tree.AccountETag:
		return tree.AppendEscaped(buf, v.etag(v.site.Account))
	default:
		encoded, _ := json.Marshal(v.value(s)) // they are all plain values
		return append(buf, encoded...)
	}
}

// value returns the content of a slot that is a whole JSON value.
func (v *view) value(s tree.Slot) any {
	switch s.Field {
	case tree.Own:
		return v.vendor.slot(v, int(s.Index))
	case tree.BootOrder:
		return v.settings.orderOr(v.site.BootOrder)
	case tree.PendingBootOrder:
		return v.pending.orderOr(v.settings.orderOr(v.site.BootOrder))
	case tree.BIOS:
		if v.faults.BIOSMissing {
			return object{}
		}
		return v.attributes(v.site)
	case tree.PendingBIOS:
		return merged(v.pending.bios, nil)
	case tree.NTP:
		return v.ntp
	case tree.MustChangePassword:
		return v.mustChange
	case tree.MinPassword:
		return v.minPassword
	case tree.MaxPassword:
		return v.maxPassword
	case tree.TrayIndex:
		return v.tray
	case tree.RackSlot:
		return trayPositions[v.tray]
	default:
		return nil
	}
}

func (s *state) etag(path string) string {
	return fmt.Sprintf(`W/"%06x%02x"`, s.id.number, s.revisions[path])
}

// merged returns a new map with the entries of both; those of over win.
func merged[V any](under, over map[string]V) map[string]V {
	out := make(map[string]V, len(under)+len(over))
	maps.Copy(out, under)
	maps.Copy(out, over)
	return out
}
