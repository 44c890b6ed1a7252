package deploy

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/test/harness"
)

const certificateSecret = "muster-api-cert"

// secretEntry returns an entry of a Secret that the chart renders.
func (r release) secretEntry(t *testing.T, name, key string) []byte {
	t.Helper()
	content, err := base64.StdEncoding.DecodeString(r["Secret"][name].Data[key])
	if err != nil || len(content) == 0 {
		t.Fatalf("the chart renders no %s in the Secret %s (%v)", key, name, err)
	}
	return content
}

// secretFile returns a file of the pod's that comes from a Secret that the chart renders.
func (r release) secretFile(t *testing.T, p pod, path string) []byte {
	t.Helper()
	for _, source := range p.Volumes[0].Projected.Sources {
		for _, item := range source.Secret.Items {
			if item.Path == filepath.Base(path) {
				return r.secretEntry(t, source.Secret.Name, item.Key)
			}
		}
	}
	t.Fatalf("the pod has no file %q", path)
	return nil
}

func wantTrusted(t *testing.T, certificate *x509.Certificate, issuer []byte, name string) {
	t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(issuer)
	if _, err := certificate.Verify(x509.VerifyOptions{Roots: roots, DNSName: name}); err != nil || name == "" {
		t.Errorf("a client of %q does not trust the API: %v", name, err)
	}
}

func TestChartServesTheAPIOverTLSByDefault(t *testing.T) {
	r := render(t, example("minimal"), "--set=serviceMonitor.enabled=true,api.tlsNames={muster.example,127.0.0.80}")
	p := r["Deployment"]["muster"].Spec.Template.Spec
	cfg, _ := r.configOf(t, p, siteSecrets)
	pair, err := tls.X509KeyPair(r.secretFile(t, p, cfg.API.TLSCertFile), r.secretFile(t, p, cfg.API.TLSKeyFile))
	harness.Must(t, err)

	want(t, "the server for kubectl exec", os.Getenv("MUSTER_SERVER"), "https://127.0.0.1:8080")
	issuer := r.secretFile(t, p, os.Getenv("MUSTER_CA_FILE"))
	for _, name := range []string{"127.0.0.1", "localhost", "muster.site.svc", "muster.example", "127.0.0.80"} {
		wantTrusted(t, pair.Leaf, issuer, name)
	}

	scrape := r["ServiceMonitor"]["muster"].Spec.Endpoints[0]
	want(t, "the scrape's scheme", scrape.Scheme, "https")
	ca := scrape.TLSConfig.CA.Secret
	wantTrusted(t, pair.Leaf, r.secretEntry(t, ca.Name, ca.Key), scrape.TLSConfig.ServerName)

	want(t, "Secrets beside the operator's own certificate", len(render(t, example("full"))["Secret"]), 0)
}

func TestChartKeepsItsCertificateThroughAnUpgrade(t *testing.T) {
	installed := render(t, example("minimal"))["Secret"][certificateSecret]
	cluster := clusterWith(t, installed)
	upgrade := func(set string) map[string]string {
		r := render(t, example("minimal"), "--set="+set, "--dry-run=server", "--kubeconfig="+cluster,
			"--disable-openapi-validation", "--take-ownership")
		return r["Secret"][certificateSecret].Data
	}
	want(t, "the Secret after an upgrade", upgrade("image.tag=v2"), installed.Data)
	if renamed := upgrade("api.tlsNames={muster.example}"); renamed["tls.crt"] == installed.Data["tls.crt"] {
		t.Error("a new name leaves the certificate as it was")
	}
}

// clusterWith serves as much of Kubernetes's API as a dry run reads, with one Secret in it. It returns a kubeconfig.
func clusterWith(t *testing.T, secret object) string {
	type document = map[string]any
	answers := map[string]document{
		"/version": {"major": "1", "minor": "30", "gitVersion": "v1.30.0"},
		"/api":     {"versions": []string{"v1"}},
		"/api/v1/namespaces/site/secrets/" + secret.Metadata.Name: {
			"apiVersion": "v1", "kind": "Secret", "data": secret.Data,
			"metadata": document{"name": secret.Metadata.Name, "annotations": secret.Metadata.Annotations},
		},
	}
	var groups []document
	for version, kinds := range map[string][]string{
		"v1": {"Secret", "ConfigMap", "Service"}, "apps/v1": {"Deployment"}, "policy/v1": {"PodDisruptionBudget"},
	} {
		var resources []document
		for _, kind := range kinds {
			resources = append(resources,
				document{"name": strings.ToLower(kind) + "s", "kind": kind, "namespaced": true})
		}
		path := "/api/v1"
		if group, _, ok := strings.Cut(version, "/"); ok {
			path = "/apis/" + version
			groups = append(groups,
				document{"name": group, "versions": []document{{"groupVersion": version, "version": "v1"}}})
		}
		answers[path] = document{"groupVersion": version, "resources": resources}
	}
	answers["/apis"] = document{"groups": groups}

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, ok := answers[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // Helm reports an answer that is cut short.
	}))
	t.Cleanup(server.Close)
	t.Setenv("KUBECACHEDIR", t.TempDir())
	path := filepath.Join(t.TempDir(), "kubeconfig")
	const config = `{"current-context": "test", "contexts": [{"name": "test", "context": {"cluster": "test"}}],
		"clusters": [{"name": "test", "cluster": {"server": %q}}]}`
	harness.Must(t, os.WriteFile(path, fmt.Appendf(nil, config, server.URL), 0o600))
	return path
}
