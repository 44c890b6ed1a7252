package redfish

import (
	"cmp"
	"context"
)

// action is what a BMC advertises of an action: its entry under Actions, and its ActionInfo if it has one.
type action struct{ entry, info node }

// readAction reads an entry's ActionInfo, unless the entry itself lists the values of the parameter that is needed.
func (c *Client) readAction(ctx context.Context, entry node, needed string) (action, error) {
	a := action{entry: entry}
	l := entry.get("@Redfish.ActionInfo").link()
	if l == "" || needed != "" && len(a.allowed(needed)) > 0 {
		return a, nil
	}
	info, err := c.getIfReadable(ctx, l)
	if err != nil {
		return a, err
	}
	a.info = info.body()
	return a, nil
}

func (a action) exists() bool { return a.entry.exists() }

// allowed returns the values that a parameter may have. It is empty when the BMC does not say.
func (a action) allowed(name string) (allowed []string) {
	values := a.entry.get(name + "@Redfish.AllowableValues")
	for parameter := range a.info.get("Parameters").items() {
		if values.isEmpty() && parameter.get("Name").text() == name {
			values = parameter.get("AllowableValues")
		}
	}
	for value := range values.items() {
		if value.isArray() { // a BlueField puts the list inside another
			return value.texts()
		}
	}
	return values.texts()
}

// actionTarget returns the advertised target, or else the path that the standard fixes.
func actionTarget(l link, resource node, name string) link {
	return cmp.Or(resource.get("Actions", "#"+name, "target").link(), l.child("Actions/"+name))
}
