package redfish

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// This file undoes a change that was only a trial. It learns what a staged change touches from the requests
// of a dry run, so it need not know how each vendor's driver goes about it. change_undo_clock.go has the clock's part.

// Snapshot is what a change is about to overwrite. [Client.Restore] puts it back.
type Snapshot struct {
	saved []savedResource
	// clock is set if the change may move the clock.
	clock *savedClock
	// queue is set where a staged change is withdrawn by deleting its job.
	queue *savedQueue
}

// savedResource holds the earlier values of some of a resource's properties.
type savedResource struct {
	link   link
	values properties
}

// savedQueue is a job queue in which nothing was waiting, with BIOS settings in which nothing was staged.
type savedQueue struct {
	link, settings link
	clearPending   link
	// attributes are the names that the change stages.
	attributes []string
}

// SnapshotStaged prepares to withdraw BIOS settings or a boot order, which a dry run has shown to take
// these requests. It fails if something else is staged, or if a trace of the change would stay behind.
func (c *Client) SnapshotStaged(ctx context.Context, r *inventory.Report, plan []Request) (*Snapshot, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	bios, err := c.readBIOS(ctx, r)
	if err != nil {
		return nil, err
	}
	if len(bios.pending) > 0 {
		return nil, failure(ClassRedfish, "BIOS settings are staged already, and must not be disturbed: %s",
			strings.Join(slices.Sorted(maps.Keys(bios.pending)), ", "))
	}
	s := &Snapshot{}
	s.queue, err = c.saveQueue(ctx, r, bios)
	if err != nil {
		return nil, err
	}
	for _, req := range plan {
		if err := c.saveStaged(ctx, r, s, req); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// saveQueue returns nil for a BMC that applies staged settings without a job.
func (c *Client) saveQueue(ctx context.Context, r *inventory.Report, bios biosState) (*savedQueue, error) {
	jobs := jobsOf(r)
	if jobs == nil {
		return nil, nil
	}
	l, _, err := jobs.read(ctx, c, r)
	if err != nil {
		return nil, err
	}
	queue := &savedQueue{link: l, settings: bios.settings}
	for name, action := range bios.staged.body().get("Actions", "Oem").fields() {
		if strings.HasSuffix(name.text(), ".ClearPending") {
			queue.clearPending = action.get("target").link()
		}
	}
	open, err := c.openJobs(ctx, l)
	switch {
	case err != nil:
		return nil, err
	case len(open) > 0:
		return nil, failure(ClassRedfish, "the job %s has not ended, and must not be disturbed", open[0].link.id())
	case queue.clearPending == "":
		return nil, failure(ClassRedfish, "%s offers no way to withdraw what is staged", bios.settings)
	}
	return queue, nil
}

// saveStaged adds to a snapshot what one request overwrites.
func (c *Client) saveStaged(ctx context.Context, r *inventory.Report, s *Snapshot, req Request) error {
	target := link(req.Path)
	if s.queue != nil && req.Method == http.MethodPost && c.samePath(target, s.queue.link) {
		return nil
	}
	written, ok := decodeProperties([]byte(req.Body))
	if req.Method != http.MethodPatch || !ok {
		return cannotUndo(req)
	}
	if s.queue != nil && c.samePath(target, s.queue.settings) {
		attributes, _ := written["Attributes"].(properties)
		s.queue.attributes = slices.AppendSeq(s.queue.attributes, maps.Keys(attributes))
		return nil
	}
	shown, err := c.readProperties(ctx, target)
	if err != nil && !isMissing(err) {
		return err
	}
	values, missing := pick(shown, written)
	if missing != "" && s.queue != nil {
		return nil // it is staged with the job, and goes with it
	}
	if missing != "" {
		return failure(ClassRedfish, "%s lists %s only once it is staged, so a trace would stay behind", target, missing)
	}
	s.saved = append(s.saved, savedResource{target, values})
	if s.queue != nil {
		return nil
	}
	return c.checkUnstaged(ctx, r, target, values)
}

// checkUnstaged fails unless the target is a settings resource, whose values are the ones in effect.
// Any other resource may hide a change that somebody else has staged, which a restore would overwrite.
func (c *Client) checkUnstaged(ctx context.Context, r *inventory.Report, target link, values properties) error {
	system, err := c.getPath(ctx, "system", r.SystemPath)
	if err != nil {
		return err
	}
	live := system
	if !c.samePath(settingsOf(system.body()), target) {
		live, err = c.get(ctx, cmp.Or(system.body().get("Bios").link(), link(r.SystemPath)))
		if err != nil {
			return err
		}
	}
	if !c.samePath(settingsOf(live.body()), target) {
		return failure(ClassRedfish, "%s may not show what is staged, so an undo could not be checked", target)
	}
	inEffect, _ := decodeProperties(live.doc.data)
	if staged := differences(values, inEffect); len(staged) > 0 {
		return failure(ClassRedfish, "a change of %s is staged already, and must not be disturbed",
			strings.Join(slices.Sorted(maps.Keys(staged)), ", "))
	}
	return nil
}

func cannotUndo(req Request) error {
	return failure(ClassRedfish, "no safe way is known to undo %s %s", req.Method, req.Path)
}

// Restore puts back what differs from a snapshot, and is safe to repeat. It goes on after a failure, and
// returns the first. Only [Client.Changes] tells whether all is as it was.
func (c *Client) Restore(ctx context.Context, r *inventory.Report, s *Snapshot) error {
	err := c.withdraw(ctx, s.queue)
	err = cmp.Or(err, c.restoreValues(ctx, s.saved))
	return cmp.Or(err, c.restoreClock(ctx, r, s.clock))
}

func (c *Client) restoreValues(ctx context.Context, saved []savedResource) (first error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	for _, resource := range slices.Backward(saved) {
		current, err := c.get(ctx, resource.link)
		if err == nil {
			shown, _ := decodeProperties(current.doc.data)
			if changed := differences(resource.values, shown); len(changed) > 0 {
				err = c.patch(ctx, resource.link, current, changed)
			}
		}
		first = cmp.Or(first, err)
	}
	return first
}

// withdraw deletes the job first, because an iDRAC refuses to clear settings that a job holds.
func (c *Client) withdraw(ctx context.Context, queue *savedQueue) error {
	if queue == nil {
		return nil
	}
	ctx, cancel := c.begin(ctx)
	defer cancel()
	staged, err := c.stagedAttributes(ctx, queue)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(staged, func(name string) bool { return !slices.Contains(queue.attributes, name) }); i >= 0 {
		return failure(ClassRedfish, "somebody else has staged %s meanwhile, which must not be disturbed", staged[i])
	}
	open, err := c.openJobs(ctx, queue.link)
	if err != nil {
		return err
	}
	for _, job := range open {
		if !job.value.configures {
			continue
		}
		if _, err := c.do(ctx, request{method: http.MethodDelete, link: job.link}); err != nil {
			return err
		}
	}
	staged, err = c.stagedAttributes(ctx, queue)
	if err == nil && len(staged) > 0 {
		_, err = c.change(ctx, http.MethodPost, queue.clearPending, "", properties{})
	}
	return err
}

// Changes describes each thing that differs from a snapshot. With an error, there may be more.
func (c *Client) Changes(ctx context.Context, r *inventory.Report, s *Snapshot) (changes []string, _ error) {
	if s.clock != nil {
		return c.clockChanges(ctx, r, s.clock)
	}
	ctx, cancel := c.begin(ctx)
	defer cancel()
	for _, resource := range s.saved {
		shown, err := c.readProperties(ctx, resource.link)
		if err != nil {
			return changes, err
		}
		if was := differences(resource.values, shown); len(was) > 0 {
			is, _ := pick(shown, was)
			changes = append(changes, fmt.Sprintf("%s has %s, and had %s", resource.link, c.spell(is), c.spell(was)))
		}
	}
	if s.queue == nil {
		return changes, nil
	}
	open, err := c.openJobs(ctx, s.queue.link)
	for _, job := range open {
		if job.value.configures {
			changes = append(changes, fmt.Sprintf("the job %s waits for the next boot", job.link))
		}
	}
	staged, stagedErr := c.stagedAttributes(ctx, s.queue)
	if len(staged) > 0 {
		changes = append(changes, fmt.Sprintf("%s stages %s", s.queue.settings, strings.Join(staged, ", ")))
	}
	return changes, cmp.Or(err, stagedErr)
}

// UsesJob reports whether the BMC applies the change by a job.
func (s *Snapshot) UsesJob() bool { return s.queue != nil }

// JobWaits reports whether a job waits to apply staged settings at the next boot.
func (c *Client) JobWaits(ctx context.Context, r *inventory.Report) (bool, error) {
	jobs := jobsOf(r)
	if jobs == nil {
		return false, nil
	}
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, waits, err := jobs.read(ctx, c, r)
	return waits, err
}

// String says what the snapshot holds, for an operator who must put it back by hand.
func (s *Snapshot) String() string {
	var parts []string
	if s.clock != nil {
		parts = append(parts, fmt.Sprintf("the clock was off by %s, and NTP was %s", *s.clock.Skew, s.clock.describeNTP()))
	}
	for _, resource := range s.saved {
		values, _ := json.Marshal(resource.values) // they came from JSON
		parts = append(parts, fmt.Sprintf("%s had %s", resource.link, values))
	}
	if s.queue != nil {
		parts = append(parts, fmt.Sprintf("%s had no waiting job, and %s staged nothing", s.queue.link, s.queue.settings))
	}
	return strings.Join(parts, "; ")
}

// Covers reports whether [Client.Restore] undoes a request. One that the dry run did not foresee may not be.
func (c *Client) Covers(r *inventory.Report, s *Snapshot, req Request) bool {
	var places []link
	for _, resource := range s.saved {
		places = append(places, resource.link)
	}
	if s.clock != nil {
		places = append(places, s.clock.places...)
	}
	if s.queue != nil {
		places = append(places, s.queue.link, s.queue.settings, link(r.SystemPath), link(r.SystemPath).child("Settings"))
	}
	return slices.ContainsFunc(places, func(l link) bool { return c.samePath(l, link(req.Path)) })
}

// queuedJob says whether a job is yet to end, and whether it applies BIOS settings or a boot order.
type queuedJob struct{ open, configures bool }

var queuedJobShape = shape[queuedJob]{
	needs: []string{"JobState"},
	decode: func(id string, n node) queuedJob {
		state := taskState(n)
		return queuedJob{
			open:       state == TaskRunning || state == TaskScheduled || state == TaskStaged,
			configures: dellJobShape.decode(id, n),
		}
	},
}

func (c *Client) openJobs(ctx context.Context, queue link) (open []member[queuedJob], _ error) {
	members, err := queuedJobShape.list(ctx, c, queue)
	if err != nil {
		return nil, err
	}
	for _, m := range members {
		m.value, err = queuedJobShape.load(ctx, c, m)
		if err != nil && !isMissing(err) {
			return open, err
		}
		if m.value.open {
			open = append(open, m)
		}
	}
	return open, nil
}

func (c *Client) stagedAttributes(ctx context.Context, queue *savedQueue) ([]string, error) {
	settings, err := c.get(ctx, queue.settings)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(attributesOf(settings.body()))), nil
}

// samePath ignores letter case, which an iLO varies from link to link.
func (c *Client) samePath(a, b link) bool {
	return c.pathOf(a) != "" && strings.EqualFold(c.pathOf(a), c.pathOf(b))
}

func (c *Client) readProperties(ctx context.Context, l link) (properties, error) {
	r, err := c.get(ctx, l)
	if err != nil {
		return nil, err
	}
	defer r.release()
	shown, ok := decodeProperties(r.doc.data)
	if !ok {
		return nil, failure(ClassRedfish, "%s is not strict JSON, so its values could not be sent back", l)
	}
	return shown, nil
}

// decodeProperties keeps each number as it is spelt, so that it can be sent back unchanged.
func decodeProperties(data []byte) (object properties, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&object)
	return object, err == nil && object != nil
}

func (c *Client) spell(values properties) string {
	encoded, _ := json.Marshal(values) // they came from JSON
	return c.redact(string(encoded))
}

// pick returns a resource's values for the properties that a change writes, and the name of one that it lacks.
// Annotations such as @Redfish.SettingsApplyTime are instructions, and have no earlier value.
func pick(shown, written properties) (values properties, missing string) {
	values = properties{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value := shown[name]
		inner, nested := written[name].(properties)
		switch {
		case strings.HasPrefix(name, "@"):
		case nested:
			object, _ := value.(properties)
			picked, lacking := pick(object, inner)
			values[name], missing = picked, cmp.Or(missing, lacking)
		case value == nil:
			missing = cmp.Or(missing, name)
		default:
			values[name] = value
		}
	}
	return values, missing
}

// differences returns those of the saved values that a resource does not show.
func differences(saved, shown properties) properties {
	changed := properties{}
	for name, value := range saved {
		if inner, nested := value.(properties); nested {
			object, _ := shown[name].(properties)
			if within := differences(inner, object); len(within) > 0 {
				changed[name] = within
			}
		} else if !reflect.DeepEqual(withoutBlanks(value), withoutBlanks(shown[name])) {
			changed[name] = value
		}
	}
	return changed
}

// withoutBlanks drops the unused places with which some BMCs pad a list.
func withoutBlanks(value any) any {
	list, ok := value.([]any)
	if !ok {
		return value
	}
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool { return item == nil || item == "" })
}
