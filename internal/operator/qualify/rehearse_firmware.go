package qualify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/bmc/images"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/preingest"
	"github.com/muster/muster/pkg/redfish"
)

// ImageChoice is a component and an image that the operator has named. What is left out comes from the configuration.
type ImageChoice struct {
	Component string
	// Parts matches the component's members of the firmware inventory.
	Parts *regexp.Regexp
	// One of Filename and URL is set, or neither.
	Filename, URL, Checksum string
}

func (c ImageChoice) hasSource() bool { return c.Filename != "" || c.URL != "" }

// component is a piece of firmware, and the image for it if there is one.
type component struct {
	config.Component

	name  string
	image config.Image
	// guessed says that the pattern is only fit for an example.
	guessed bool
}

// components lists the model's components and the operator's, or else two that nearly every machine has.
func (q *run) components() (list []component) {
	all := slices.Clone(q.model.Ordering)
	if name := q.Image.Component; name != "" && !slices.Contains(all, name) {
		all = append(all, name)
	}
	if len(all) == 0 {
		all = []string{"bmc"}
		if q.isSystem() {
			all = append(all, "uefi")
		}
	}
	return column.Of(all, q.component)
}

func (q *run) component(name string) component {
	c := component{Component: q.model.Components[name], name: name}
	c.image, _ = c.Target()
	if choice := q.Image; name == choice.Component {
		c.ReportedAs = cmp.Or(choice.Parts, c.ReportedAs)
		if choice.hasSource() {
			c.image = choice.among(c.Known)
		}
	}
	if c.ReportedAs == nil {
		c.ReportedAs, c.guessed = guessParts(name, q.Report), true
	}
	return c
}

// among returns the chosen image, with what the configuration knows of an image of the same name.
func (c ImageChoice) among(known []config.Image) config.Image {
	chosen := config.Image{Filename: c.Filename, URL: c.URL, Checksum: c.Checksum}
	for _, image := range known {
		sameSum := c.Checksum != "" && strings.EqualFold(c.Checksum, image.Checksum)
		sameName := c.Checksum == "" && images.Name(image) == images.Name(chosen)
		if sameSum || sameName {
			image.Filename, image.URL = c.Filename, c.URL
			return image
		}
	}
	return chosen
}

// guessParts goes by the component's name. The BMC's own member is the one that has the BMC's version.
func guessParts(name string, r *inventory.Report) *regexp.Regexp {
	if name == "uefi" {
		return regexp.MustCompile(`(?i)^(?:\S*[-_])?(?:host)?(?:bios|uefi)\b|^hostbios`)
	}
	var ids []string
	for _, f := range r.Firmware {
		if name == "bmc" && f.Version != "" && f.Version == r.BMCFirmware {
			ids = append(ids, f.ID)
		}
	}
	if len(ids) > 0 {
		return exactly(ids)
	}
	return regexp.MustCompile("(?i)" + regexp.QuoteMeta(name))
}

func exactly(ids []string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + strings.Join(column.Of(ids, regexp.QuoteMeta), "|") + ")$")
}

func (c component) parts(firmware []inventory.Firmware) []inventory.Firmware {
	return baseline.Parts(c.Component, firmware)
}

func (c component) target(firmware []inventory.Firmware) redfish.Image {
	ids := column.Of(c.parts(firmware), func(f inventory.Firmware) string { return f.ID })
	return redfish.Image{Component: c.name, Parts: ids}
}

// Versions spells parts for an operator.
func Versions(parts []inventory.Firmware) string {
	return strings.Join(column.Of(parts, func(f inventory.Firmware) string {
		if f.Name != "" {
			return fmt.Sprintf("%s (%s) at %s", f.ID, f.Name, cmp.Or(f.Version, "no version"))
		}
		return f.ID + " at " + cmp.Or(f.Version, "no version")
	}), ", ")
}

func (q *run) rehearseFirmware(ctx context.Context) (changes []Change) {
	for _, c := range q.components() {
		push, pull := q.rehearsePush(ctx, c), q.rehearsePull(ctx, c)
		push.Component, pull.Component = c.name, c.name
		// The notes go with the way that Muster would take.
		used := &push
		if c.image.Filename == "" && pull.Support == Available && (c.image.URL != "" || push.Support != Available) {
			used = &pull
		}
		if pull.Support == Unavailable && push.Support == Available {
			pull.note("Muster would download an image that has only a URL, and push it.")
		}
		q.describeComponent(used, c)
		if c.image.Filename != "" || c.image.URL != "" {
			q.require(*used)
		}
		changes = append(changes, push, pull)
	}
	return changes
}

func (q *run) describeComponent(change *Change, c component) {
	switch parts := c.parts(q.Report.Firmware); {
	case c.guessed && len(parts) > 0:
		change.note("Its parts are a guess, unless you give --config, or --component and --parts: %s.", Versions(parts))
	case c.guessed:
		change.note("The component's parts are not known: give --config, or --component and --parts.")
	case len(parts) > 0:
		change.note("It matches %s: %s.", text.Count(len(parts), "part"), Versions(parts))
	default:
		q.problem("firmware %s: %v", c.name, c.errNoParts())
	}
	if change.Support != Available {
		return
	}
	if c.image.Filename == "" && c.image.URL == "" {
		change.note("The image is an example.")
	}
	scope := q.scope(c)
	if len(scope.Parts) < len(c.parts(q.Report.Firmware)) {
		change.note("One flash writes only %s.", text.List(scope.Parts))
	}
	if scope.StopsSystem {
		change.note("The BMC itself stops the system to write this image.")
	}
	change.note("To make the image run: %s.", q.activation(c))
}

func (q *run) scope(c component) redfish.FlashScope {
	image := c.target(q.Report.Firmware)
	image.Name, image.URL = images.Name(c.image), c.image.URL
	return redfish.ScopeOf(q.Report, image)
}

func (c component) errNoParts() error {
	return fmt.Errorf("no id or name in the firmware inventory matches %q", c.ReportedAs)
}

// activation says what the service would do after the flash.
func (q *run) activation(c component) string {
	if actions := preingest.Activation(q.Report, c.name, c.image.PowerDrains); actions != "" {
		return actions
	}
	if c.name == "bmc" {
		return "wait for the BMC to restart by itself, and reset it if it does not"
	}
	return "Muster knows no action for this device"
}

// exampleSize stands for the size of an image that is not at hand.
const exampleSize = 1 << 20

func (q *run) rehearsePush(ctx context.Context, c component) Change {
	image := c.target(q.Report.Firmware)
	image.Name, image.Size = c.name+".bin", exampleSize
	image.File = strings.NewReader("") // a dry run reads no image
	if c.image.Filename != "" || c.image.URL != "" {
		image.Name = images.Name(c.image)
	}
	if c.image.Filename != "" {
		if info, err := os.Stat(c.image.Filename); err != nil {
			q.problem("firmware %s: %v", c.name, err)
		} else {
			image.Size = info.Size()
		}
	}
	return q.rehearse(ctx, FirmwarePush, rules.Write{Action: rules.Flash, Image: image})
}

func (q *run) rehearsePull(ctx context.Context, c component) Change {
	image := c.target(q.Report.Firmware)
	name := c.name + ".bin"
	if c.image.Filename != "" {
		name = images.Name(c.image)
	}
	image.URL = cmp.Or(c.image.URL, "http://192.0.2.1/"+name) // an address for documentation, which is never sent
	return q.rehearse(ctx, FirmwarePull, rules.Write{Action: rules.Flash, Image: image})
}
