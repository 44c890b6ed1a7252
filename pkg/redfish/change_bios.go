package redfish

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/muster/muster/pkg/inventory"
)

// biosState is a system's BIOS attributes, and the place where changes to them are staged.
type biosState struct {
	current, pending map[string]any
	self, settings   link
	// live is the reading of self, and staged that of settings, which is empty if the BMC shows none.
	live, staged *reply
}

// BIOS returns the attributes in effect, and those staged for the next boot that differ
// from them. Each value is a string, an int64 or a bool; others are left out.
func (c *Client) BIOS(ctx context.Context, r *inventory.Report) (current, pending map[string]any, err error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	bios, err := c.readBIOS(ctx, r)
	return bios.current, bios.pending, err
}

// BIOSInEffect is [Client.BIOS] without the request for what is staged.
func (c *Client) BIOSInEffect(ctx context.Context, r *inventory.Report) (map[string]any, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, live, err := c.readLiveBIOS(ctx, r)
	if err != nil {
		return nil, err
	}
	defer live.release()
	return attributesOf(live.body()), nil
}

func (c *Client) readLiveBIOS(ctx context.Context, r *inventory.Report) (link, *reply, error) {
	s, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return "", nil, err
	}
	l := s.body().get("Bios").link()
	s.release()
	if l == "" {
		return "", nil, failure(ClassRedfish, "%s has no BIOS settings", r.SystemPath)
	}
	live, err := c.get(ctx, l)
	return l, live, err
}

func (c *Client) readBIOS(ctx context.Context, r *inventory.Report) (biosState, error) {
	root, err := c.Root(ctx)
	if err != nil {
		return biosState{}, err
	}
	l, live, err := c.readLiveBIOS(ctx, r)
	if err != nil {
		return biosState{}, err
	}
	bios := biosState{current: attributesOf(live.body()), pending: map[string]any{}, self: l, live: live, staged: live}
	bios.settings = settingsOf(live.body())
	// The root is asked too, since a stored report may name only the machine's maker.
	child := cmp.Or(driverOf(r).settings.stagedBIOS, root.driver().settings.stagedBIOS)
	if bios.settings == "" && child != "" {
		bios.settings = l.child(child)
	}
	bios.settings = cmp.Or(bios.settings, l)
	if bios.settings == l {
		return bios, nil
	}
	// Some BMCs have no such resource until something is staged.
	bios.staged, err = c.getIfReadable(ctx, bios.settings)
	if err != nil {
		return biosState{}, err
	}
	for name, value := range attributesOf(bios.staged.body()) {
		if bios.current[name] != value {
			bios.pending[name] = value
		}
	}
	return bios, nil
}

func settingsOf(resource node) link {
	return resource.get("@Redfish.Settings", "SettingsObject").link()
}

func attributesOf(bios node) map[string]any {
	attributes := map[string]any{}
	for key, value := range bios.get("Attributes").fields() {
		if value.isObject() { // a Cray EX describes each attribute in place
			value = value.get("current_value")
		}
		if value.isString() {
			attributes[key.text()] = value.text()
		} else if value.isTrue() || value.isFalse() {
			attributes[key.text()] = value.isTrue()
		} else if i, err := strconv.ParseInt(value.raw(), 10, 64); err == nil {
			attributes[key.text()] = i
		}
	}
	return attributes
}

// SetBIOS stages attributes for the next boot; each is a string, an int64 or a bool. It
// sends nothing if all are already in effect or staged, so it is safe to repeat.
// On a Dell it also makes sure that a job will apply them; see [Error.AwaitsRestart].
func (c *Client) SetBIOS(ctx context.Context, r *inventory.Report, attributes map[string]any) error {
	return c.setBIOS(ctx, r, attributes, jobsOf(r))
}

// StageBIOS is [Client.SetBIOS] without the job, so that a BMC which [NeedsSettingsJob] still takes a boot order.
// SetBIOS must follow: it makes a job unless the boot order has made one, which applies both.
func (c *Client) StageBIOS(ctx context.Context, r *inventory.Report, attributes map[string]any) error {
	return c.setBIOS(ctx, r, attributes, nil)
}

// NeedsSettingsJob reports whether a BMC applies staged settings only by a job, and takes no more while that waits.
func NeedsSettingsJob(r *inventory.Report) bool { return jobsOf(r) != nil }

// setBIOS leaves a job in the queue, unless that is nil.
func (c *Client) setBIOS(ctx context.Context, r *inventory.Report, attributes map[string]any, jobs jobQueue) error {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	for name, value := range attributes {
		switch value.(type) {
		case string, int64, bool:
		default:
			return failure(ClassRedfish, "the BIOS attribute %s is a %T: want a string, an int64 or a bool",
				name, value)
		}
	}
	bios, err := c.readBIOS(ctx, r)
	if err != nil {
		return err
	}
	// What is already staged is sent again with the rest, since some BMCs replace it.
	changes, staged, awaitsBoot := properties{}, true, false
	for name, value := range attributes {
		next := cmp.Or(bios.pending[name], bios.current[name])
		if next != value || bios.current[name] != value {
			changes[name] = value
		}
		staged = staged && next == value
		awaitsBoot = awaitsBoot || bios.current[name] != value
		text, _ := value.(string)
		if containsFold(name, "password") && !equalsFold(text, "Enabled", "Disabled") {
			c.addSecret(text)
		}
	}
	if !staged {
		if err := c.stageBIOS(ctx, r, bios, changes); err != nil {
			return err
		}
	}
	if !awaitsBoot || jobs == nil {
		return nil
	}
	err = jobs.ensure(ctx, c, r, bios.settings)
	if !staged {
		return afterChange(err)
	}
	return err
}

func (c *Client) stageBIOS(ctx context.Context, r *inventory.Report, bios biosState, attributes properties) error {
	driver, change := driverOf(r).settings, properties{"Attributes": attributes}
	if driver.jobs != nil {
		if err := driver.jobs.checkFree(ctx, c, r); err != nil {
			return err
		}
	}
	if driver.patchesLiveBIOS && bios.self != bios.settings {
		err := c.patch(ctx, bios.self, bios.live, change)
		if !hasStatus(err, http.StatusMethodNotAllowed) {
			return err
		}
	}
	return c.patch(ctx, bios.settings, bios.staged, change)
}
