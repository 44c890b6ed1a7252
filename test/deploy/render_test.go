package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/muster/muster/internal/cli"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/test/harness"
)

const chartDir = top + "/deploy/helm/muster"

func example(name string) string { return "--values=" + chartDir + "/ci/" + name + "-values.yaml" }

func needHelm(t *testing.T) {
	if *helmFlag == "" {
		t.Skip("run make test-chart")
	}
}

func helm(t *testing.T, args ...string) *exec.Cmd {
	needHelm(t)
	cmd := command(".", *helmFlag, args...)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+os.DevNull) // never the developer's cluster
	return cmd
}

type labels map[string]string

func (l labels) selects(other labels) bool {
	for key, value := range l {
		if other[key] != value {
			return false
		}
	}
	return len(l) > 0
}

type metadata struct {
	Name, Namespace     string
	Labels, Annotations labels
}

// object has the fields that the tests read, of every kind that the chart renders.
type object struct {
	Kind     string
	Metadata metadata
	Data     map[string]string
	Spec     struct {
		Replicas int
		Strategy struct{ Type string }
		Selector map[string]any
		Template struct {
			Metadata metadata
			Spec     pod
		}

		LoadBalancerIP, ExternalTrafficPolicy string
		ExternalIPs                           []string
		Ports                                 []struct{ Name, TargetPort, Protocol string }

		Endpoints []struct {
			Port, Scheme string
			TLSConfig    struct {
				ServerName string
				CA         struct{ Secret struct{ Name, Key string } }
			}
		}
		Groups []any
	}
}

func (o object) selector() labels {
	selector, found := o.Spec.Selector, labels{}
	if inner, ok := selector["matchLabels"].(map[string]any); ok {
		selector = inner
	}
	for key, value := range selector {
		found[key] = value.(string)
	}
	return found
}

type pod struct {
	AutomountServiceAccountToken *bool
	HostNetwork                  bool
	NodeSelector                 labels
	SecurityContext              struct {
		RunAsNonRoot bool
		FSGroup      int
		Sysctls      []struct{ Name, Value string }
	}
	Containers []container
	Volumes    []struct {
		Name      string
		Projected struct {
			DefaultMode os.FileMode
			Sources     []struct {
				ConfigMap struct{ Name string }
				Secret    struct {
					Name  string
					Items []struct{ Key, Path string }
				}
			}
		}
	}
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		ValueFrom   struct{ SecretKeyRef struct{ Name, Key string } }
	}
	Ports []struct {
		Name, Protocol string
		ContainerPort  int
	}
	LivenessProbe, ReadinessProbe struct {
		HTTPGet struct{ Path, Port, Scheme string }
	}
	Resources       struct{ Limits labels }
	SecurityContext struct {
		ReadOnlyRootFilesystem   bool
		AllowPrivilegeEscalation *bool
		Capabilities             struct{ Add, Drop []string }
	}
	VolumeMounts []struct{ Name, MountPath string }
}

// release holds rendered objects by kind, and then by name.
type release map[string]map[string]object

func render(t *testing.T, args ...string) release {
	t.Helper()
	r := release{}
	text := succeed(t, helm(t, append([]string{"template", "muster", chartDir, "--namespace=site"}, args...)...))
	for _, document := range regexp.MustCompile(`(?m)^---$`).Split(text, -1) {
		data, err := yaml.YAMLToJSONStrict([]byte(document))
		harness.Must(t, err)
		o := decode[object](t, string(data))
		if o.Kind == "" {
			continue
		}
		if r[o.Kind] == nil {
			r[o.Kind] = map[string]object{}
		}
		if _, twice := r[o.Kind][o.Metadata.Name]; twice {
			t.Errorf("two of %s %s", o.Kind, o.Metadata.Name)
		}
		r[o.Kind][o.Metadata.Name] = o
	}
	return r
}

// secretValues stands for the operator's Secrets. An entry that is not here is empty.
type secretValues map[string]string

// configOf gives this process the pod's variables and a copy of its /etc/muster, has
// `muster config check` pass them, and returns the settings and the warnings.
func (r release) configOf(t *testing.T, p pod, secrets secretValues) (*config.Config, string) {
	t.Helper()
	dir, c := t.TempDir(), p.Containers[0]
	write := func(name, content string) {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for _, source := range p.Volumes[0].Projected.Sources {
		for name, content := range r["ConfigMap"][source.ConfigMap.Name].Data {
			write(name, content)
		}
		for _, item := range source.Secret.Items {
			write(item.Path, "from-a-secret\n")
		}
	}
	for _, v := range c.Env {
		ref := v.ValueFrom.SecretKeyRef
		t.Setenv(v.Name, v.Value+secrets[ref.Name+"/"+ref.Key])
	}
	want(t, "the first mount", c.VolumeMounts[0].Name, p.Volumes[0].Name)
	path := strings.Replace(c.Args[1], "--config="+c.VolumeMounts[0].MountPath, dir, 1)

	var out, warnings strings.Builder
	if code := cli.Run(t.Context(), []string{"config", "check", path}, nil, &out, &warnings); code != 0 {
		t.Fatalf("config check exits %d:\n%s\n%s", code, &warnings, harness.ReadFile(t, path))
	}
	cfg, err := config.Load(path)
	harness.Must(t, err)
	return cfg, warnings.String()
}
