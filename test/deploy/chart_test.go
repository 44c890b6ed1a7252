package deploy

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/test/harness"
)

const (
	databaseURL = "postgres://muster:password@db.example/muster"
	natsURL     = "nats://token@nats.example:4222"
)

var siteSecrets = secretValues{"muster-db-app/uri": databaseURL, "muster-nats/url": natsURL}

// manualValues returns flags for each values file of the deployment page, in order.
func manualValues(t *testing.T) (flags []string) {
	page := harness.ReadFile(t, top+"/docs/deployment.md")
	for _, block := range regexp.MustCompile("(?s)```yaml\n# (muster-[a-z]+\\.yaml)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		path := filepath.Join(t.TempDir(), block[1])
		harness.Must(t, os.WriteFile(path, []byte(block[2]), 0o600))
		flags = append(flags, "--values="+path)
	}
	if len(flags) < 2 {
		t.Fatalf("found %d values files in the manual, want the first pass and the canary", len(flags))
	}
	return flags
}

func TestChartLintsWithNoValues(t *testing.T) {
	succeed(t, helm(t, "lint", "--strict", chartDir))
}

func TestChartRendersWhatRuns(t *testing.T) {
	needHelm(t)
	manual := manualValues(t)
	cases := map[string][]string{
		"the manual's first pass":   manual[:1],
		"the manual's canary":       manual,
		"plain HTTP":                {example("minimal"), "--set=api.plainHTTP=true"},
		"per role on the host":      {example("minimal"), "--set=perRole.enabled=true,dhcp.hostNetwork=true"},
		"numbers from --set":        {example("minimal"), "--set=config.networks.oob.mtu=9000,api.port=9443"},
		"the oldest Kubernetes":     {example("minimal"), "--kube-version=1.22.0", "--set=dhcp.service.type=ClusterIP"},
		"the longest name":          {example("full"), "--set=fullnameOverride=" + strings.Repeat("m", 63)},
		"a label of the operator's": {example("minimal"), `--set=podLabels.app\.kubernetes\.io/name=other`},
	}
	examples, _ := filepath.Glob(chartDir + "/ci/*.yaml")
	for _, path := range examples {
		cases[filepath.Base(path)] = []string{"--values=" + path}
	}
	for name, args := range cases {
		t.Run(name, func(t *testing.T) {
			succeed(t, helm(t, append([]string{"lint", "--strict", chartDir}, args...)...))
			r := render(t, args...)
			checkSelectors(t, r)
			var run []server.Role
			wanted := server.Roles()
			for name, d := range r["Deployment"] {
				t.Run(name, func(t *testing.T) {
					roles, dhcp := checkDeployment(t, r, d)
					run = append(run, roles...)
					if !dhcp {
						wanted = slices.DeleteFunc(wanted, func(r server.Role) bool { return r == server.RoleDHCP })
					}
				})
			}
			want(t, "the roles that run", slices.Sorted(slices.Values(run)), slices.Sorted(slices.Values(wanted)))
		})
	}
}

// checkDeployment returns its roles, and whether the site serves DHCP.
func checkDeployment(t *testing.T, r release, d object) (roles []server.Role, _ bool) {
	p := d.Spec.Template.Spec
	c := p.Containers[0]
	cfg, warnings := r.configOf(t, p, siteSecrets)
	for line := range strings.Lines(warnings) {
		if !strings.Contains(line, "stat /firmware") { // only the pod has that volume
			t.Error(line)
		}
	}
	want(t, "database.url", cfg.Database.URL, databaseURL)
	if cfg.NATS.URL != natsURL && cfg.NATS.URL != "nats://nats:4222" {
		t.Errorf("nats.url is %q", cfg.NATS.URL)
	}

	roles = server.Roles()
	if names, ok := strings.CutPrefix(c.Args[len(c.Args)-1], "--roles="); ok {
		var err error
		roles, err = server.ParseRoles(strings.Split(names, ","))
		harness.Must(t, err)
	}
	listeners := map[string]string{"api": cfg.API.Listen + "/TCP"}
	var sysctls []struct{ Name, Value string }
	var capabilities []string
	if cfg.DHCP.Enabled && slices.Contains(roles, server.RoleDHCP) {
		listeners["dhcp"] = cfg.DHCP.Listen + "/UDP"
		if p.HostNetwork {
			capabilities = []string{"NET_BIND_SERVICE"}
		} else {
			sysctls = []struct{ Name, Value string }{{"net.ipv4.ip_unprivileged_port_start", "67"}}
		}
	} else if p.HostNetwork {
		t.Error("it is on the node's network, and serves no DHCP")
	}
	ports := map[string]string{}
	for _, port := range c.Ports {
		ports[port.Name] = fmt.Sprintf(":%d/%s", port.ContainerPort, port.Protocol)
	}
	want(t, "ports", ports, listeners)
	want(t, "sysctls", p.SecurityContext.Sysctls, sysctls)
	want(t, "added capabilities", c.SecurityContext.Capabilities.Add, capabilities)
	if s, ok := r["Service"]["muster-dhcp"]; ok {
		address := s.Spec.LoadBalancerIP + strings.Join(s.Spec.ExternalIPs, "") +
			s.Metadata.Annotations["metallb.io/loadBalancerIPs"]
		want(t, "option 54", cfg.DHCP.ServerAddress.String(), address)
	}

	scheme := map[bool]string{true: "HTTP", false: "HTTPS"}[cfg.API.TLSCertFile == ""]
	want(t, "liveness", fmt.Sprint(c.LivenessProbe.HTTPGet), "{/healthz api "+scheme+"}")
	want(t, "readiness", fmt.Sprint(c.ReadinessProbe.HTTPGet), "{/readyz api "+scheme+"}")
	hasImages := slices.ContainsFunc(c.VolumeMounts, func(m struct {
		Name, MountPath string
	}) bool {
		return m.MountPath == cfg.Firmware.Directory
	})
	want(t, "has the firmware", hasImages, cfg.Firmware.Directory == "/firmware" &&
		slices.Contains(roles, server.RolePreingest))

	want(t, "strategy", d.Spec.Strategy.Type, "Recreate")
	want(t, "gets a token", p.AutomountServiceAccountToken, new(false))
	want(t, "may gain privileges", c.SecurityContext.AllowPrivilegeEscalation, new(p.HostNetwork))
	want(t, "dropped capabilities", c.SecurityContext.Capabilities.Drop, []string{"ALL"})
	want(t, "the secrets' mode", p.Volumes[0].Projected.DefaultMode, 0o440)
	if !p.SecurityContext.RunAsNonRoot || p.SecurityContext.FSGroup == 0 || !c.SecurityContext.ReadOnlyRootFilesystem ||
		c.Resources.Limits["memory"] == "" {
		t.Errorf("want no root, an fsGroup, a read-only file system and a memory limit: %+v", p)
	}
	if !cfg.DHCP.Enabled && len(roles) > 1 {
		roles = slices.DeleteFunc(roles, func(r server.Role) bool { return r == server.RoleDHCP })
	}
	return roles, cfg.DHCP.Enabled
}

func checkSelectors(t *testing.T, r release) {
	selected := func(o object) (found []object) {
		for _, d := range r["Deployment"] {
			if o.selector().selects(d.Spec.Template.Metadata.Labels) {
				found = append(found, d)
			}
		}
		return found
	}
	for _, kind := range []string{"Deployment", "PodDisruptionBudget"} {
		for name, o := range r[kind] {
			if found := selected(o); len(found) != 1 || found[0].Metadata.Name != name || len(name) > 63 {
				t.Errorf("%s %s selects %d deployments, want its own", kind, name, len(found))
			}
		}
	}
	for name, s := range r["Service"] {
		port, found, count := s.Spec.Ports[0], selected(s), 1
		if port.Name == "metrics" {
			count = len(r["Deployment"])
		}
		want(t, "deployments behind "+name, len(found), count)
		for _, d := range found {
			ports := fmt.Sprint(d.Spec.Template.Spec.Containers[0].Ports)
			if !strings.Contains(ports, "{"+port.TargetPort+" "+port.Protocol) {
				t.Errorf("Service %s wants %v, and %s has %s", name, port, d.Metadata.Name, ports)
			}
		}
		for _, monitor := range r["ServiceMonitor"] {
			want(t, name+" is scraped", monitor.selector().selects(s.Metadata.Labels),
				port.Name == monitor.Spec.Endpoints[0].Port)
		}
	}
	for name, secret := range r["Secret"] {
		want(t, "what the Secret "+name+" holds", slices.Sorted(maps.Keys(secret.Data)),
			[]string{"ca.crt", "tls.crt", "tls.key"})
	}
}

func TestChartCarriesSettings(t *testing.T) {
	r := render(t, example("full"))
	explorer := r["Deployment"]["muster-explorer"].Spec
	cfg, _ := r.configOf(t, explorer.Template.Spec, siteSecrets)
	want(t, "a later TOML file's mtu", int(cfg.Networks["oob"].MTU), 9000)
	want(t, "false over true", cfg.Changes.RepairClock, false)
	want(t, "a list over a list", cfg.Changes.Racks, []string{"rack-07"})
	want(t, "zero", cfg.SiteExplorer.ExplorationsPerRun, 0)
	want(t, "a million", cfg.SiteExplorer.ConcurrentExplorations, 1_000_000)
	want(t, "a range of ASNs", cfg.Pools["fnn-asn"].Ranges[0].End, "4200009999")
	want(t, "the site password", string(cfg.Credentials.SitePassword), "from-a-secret")
	model := cfg.HostModels["r750"]
	want(t, "BIOS", model.BIOS,
		map[string]any{"BootMode": "Uefi", "Numa.Nodes": int64(2), "Sriov": true, "AssetTag": `{{ "a" }} \ é: #`})
	want(t, "the image", model.Components["bmc"].Known[0].Filename, "/firmware/idrac.exe")

	want(t, "a role's replicas", explorer.Replicas, 3)
	want(t, "its own nodes", explorer.Template.Spec.NodeSelector, labels{"network": "bmc"})
	want(t, "another's nodes", r["Deployment"]["muster-dhcp"].Spec.Template.Spec.NodeSelector,
		labels{"role": "controller"})
	want(t, "traffic policy", r["Service"]["muster-dhcp"].Spec.ExternalTrafficPolicy, "Local")
}

func TestChartStartsNoServerForAnEmptySecret(t *testing.T) {
	r := render(t, example("full"))
	cfg, _ := r.configOf(t, r["Deployment"]["muster-api"].Spec.Template.Spec, nil)
	wantText(t, cfg.Database.URL, "the-secret-is-empty")
	wantText(t, cfg.NATS.URL, "the-secret-is-empty")
}

func TestChartRestartsPodsForNewSettingsOnly(t *testing.T) {
	sum := func(set string) string {
		return render(t, example("full"),
			"--set="+set)["Deployment"]["muster-dhcp"].Spec.Template.Metadata.Annotations["checksum/config"]
	}
	first := sum("perRole.dhcp.replicas=2")
	want(t, "after scaling", sum("perRole.dhcp.replicas=3"), first)
	if sum("config.dhcp.shards=2") == first {
		t.Error("a new setting leaves the checksum as it was")
	}
}

func TestChartRefuses(t *testing.T) {
	wantText(t, refuse(t, helm(t, "template", "muster", chartDir)),
		"database.existingSecret is required", "nats.existingSecret or nats.url is required", "credentials.existingSecret is required")
	for set, cause := range map[string]string{
		"database.existingSecret=":                "database.existingSecret is required",
		"nats.url=":                               "nats.existingSecret or nats.url is required",
		"credentials.existingSecret=":             "credentials.existingSecret is required",
		"nats.existingSecret=nats":                "are both set",
		"nats.url=nats://token@nats":              "holds a login",
		"dhcp.address=":                           "dhcp.address is required",
		"dhcp.address=127.0.0.256":                "address",
		"dhcp.service.enabled=false":              "nothing could reach DHCP",
		"dhcp.service.type=NodePort":              "LoadBalancer",
		"config.networks.oob.type=admin":          "type underlay",
		"config.dhcp.interfaces={eno2}":           "needs dhcp.hostNetwork",
		"config.dhcp.server_address=127.0.0.2":    "use the value dhcp.address",
		"config.database.url=postgres://db":       "use the value database.existingSecret",
		`toml.a=credentials.site_password="pass"`: "use the value credentials.sitePasswordKey",
		"toml.a=site.toml":                        "toml.a is not TOML",
		"perRole.enabled=true,roles={api}":        "roles has no effect",
		"perRole.explorers.replicas=1":            "explorers",
		"replicaCount=3":                          "replicaCount",
		"api.plainHTTP=true,api.tlsSecret=own":    "are both set",
		"api.tlsNames={a},api.tlsSecret=own":      "has no effect",
		"api.port=443":                            "1,024",
	} {
		t.Run(set, func(t *testing.T) {
			t.Parallel()
			wantText(t, refuse(t, helm(t, "template", "muster", chartDir, example("minimal"), "--set="+set)), cause)
		})
	}
}

func TestChartShipsRulesAndDashboardsUnchanged(t *testing.T) {
	r := render(t, example("full"))

	var rules struct{ Groups []any }
	harness.Must(t, yaml.Unmarshal([]byte(harness.ReadFile(t, chartDir+"/rules/muster.yaml")), &rules))
	want(t, "rules", r["PrometheusRule"]["muster"].Spec.Groups, rules.Groups)

	shipped, files := map[string]string{}, map[string]string{}
	for _, o := range r["ConfigMap"] {
		if o.Metadata.Labels["grafana_dashboard"] == "1" && o.Metadata.Namespace == "grafana" {
			maps.Copy(shipped, o.Data)
		}
	}
	paths, _ := filepath.Glob(chartDir + "/dashboards/*.json")
	for _, path := range paths {
		files["muster-"+filepath.Base(path)] = strings.TrimSpace(harness.ReadFile(t, path))
	}
	for name, content := range shipped {
		shipped[name] = strings.TrimSpace(content)
	}
	want(t, "the number of dashboards", len(shipped), 3)
	want(t, "dashboards", shipped, files)
	want(t, "the scrape's scheme", r["ServiceMonitor"]["muster"].Spec.Endpoints[0].Scheme, "https")
}

func TestChartNotes(t *testing.T) {
	notes := func(args ...string) string {
		_, text, _ := strings.Cut(succeed(t,
			helm(t, append([]string{"install", "muster", chartDir, "--namespace=site", "--dry-run=client"},
				args...)...)), "\nNOTES:")
		return text
	}
	text := notes(example("minimal"))
	wantText(t, text, "2 pods", "34 connections", "relays at 127.0.0.67",
		"kubectl -n site exec -i service/muster -- muster")
	if strings.Contains(text, "WARNING") {
		t.Errorf("a needless warning:\n%s", text)
	}
	wantText(t, notes(example("minimal"), "--set=roles={api,dhcp}"),
		"no pod runs explorer, preingest, identify, creator, initializer, inspector.")
	wantText(t, notes(example("full"), "--set=perRole.creator.replicas=0"), "no pod runs creator.",
		"https://muster.site.svc:8443", `{.data.admin\.token}`)
}

func TestChartUsesTheScaleProfile(t *testing.T) {
	// A chart cannot read beyond its own folder, so it has a copy.
	const path = top + "/deploy/profiles/scale.toml"
	want(t, "the chart's copy", harness.ReadFile(t, chartDir+"/profiles/scale.toml"), harness.ReadFile(t, path))
	profile, err := config.Parse("muster.toml", []byte("dhcp.enabled = false"), []string{"MUSTER_PROFILE=" + path})
	harness.Must(t, err)
	needHelm(t)
	tuning := func(args ...string) map[string]string {
		r := render(t, append(args, example("minimal"), "--set=profile=scale")...)
		cfg, _ := r.configOf(t, r["Deployment"]["muster"].Spec.Template.Spec, siteSecrets)
		return cfg.Tuning()
	}
	want(t, "the settings", tuning(), profile.Tuning())
	want(t, "the operator's own limit",
		tuning("--set=config.firmware_global.concurrency_limit=3")["firmware_global.concurrency_limit"], "3")
}
