package export

import (
	"encoding/base64"
	"fmt"
	"regexp"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Cluster holds what the two Kubernetes formats share.
type Cluster struct {
	Namespace string
	// VerifyTLS has the provisioner check the BMC's certificate against its address.
	VerifyTLS bool
}

var (
	namespacePattern  = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	labelValuePattern = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?$`)
)

func (c Cluster) Check() error {
	if !namespacePattern.MatchString(c.Namespace) {
		return fmt.Errorf("--namespace is %q: want at most 63 lower-case letters, digits and inner hyphens",
			c.Namespace)
	}
	return nil
}

const noBootMAC = "it has no boot MAC: declare a primary NIC in its entry"

// holdsSecret marks the formats in which a machine is of no use without its login.
func (Cluster) holdsSecret() {}

func (Cluster) lacks(a *client.Asset) string {
	switch {
	case a.Kind != inventory.KindHost:
		return "it is no host"
	case !a.BMCIP.IsValid():
		return "its BMC has no address"
	}
	return ""
}

// resource has labels to select by. A value that no label can hold becomes an annotation.
func (c Cluster) resource(apiVersion, kind word, name string, a *client.Asset, annotations object) object {
	labels := object{"muster/id": a.ID.String()}
	wanted := map[string]string{"muster/serial": string(a.Serial), "muster/rack": a.Rack, "muster/slot": a.Slot}
	for key, value := range wanted {
		if labelValuePattern.MatchString(value) {
			labels[key] = value
		} else {
			annotations.set(key, value)
		}
	}
	metadata := object{"name": name, "namespace": c.Namespace, "labels": labels}
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	return object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata}
}

func secretName(a *client.Asset) string { return a.Name + "-bmc" }

func (c Cluster) secret(a *client.Asset) object {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	secret := c.resource("v1", "Secret", secretName(a), a, object{})
	secret["type"] = word("Opaque")
	secret["data"] = object{"username": encode(a.BMCUsername), "password": encode(a.BMCPassword)}
	return secret
}

// writeResources puts each Secret before what refers to it.
func (c Cluster) writeResources(j *job, resources func(*client.Asset) []object) error {
	if !j.Secrets && len(j.assets) > 0 {
		j.Advice = append(j.Advice,
			"Each machine refers to a Secret NAME-bmc, with a username and a password: --secrets writes those too.")
	}
	list := []object{}
	for _, a := range j.assets {
		all := resources(a)
		if j.Secrets {
			all = append([]object{c.secret(a)}, all...)
		}
		if j.JSON {
			list = append(list, all...)
			continue
		}
		for _, resource := range all {
			put(j.out, "---\n")
			if err := writeYAML(j.out, resource, ""); err != nil {
				return err
			}
		}
	}
	if j.JSON {
		return writeJSON(j.out, object{"apiVersion": "v1", "kind": "List", "items": list})
	}
	return nil
}
