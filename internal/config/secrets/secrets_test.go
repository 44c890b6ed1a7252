package secrets

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

const material = "0123456789abcdefghijklmnopqrstuv"

var mac = inventory.MAC{2, 0, 0, 0, 0, 1}

func keyOf(t *testing.T, material string) *Key {
	t.Helper()
	key, err := New([]byte(material))
	if err != nil {
		t.Fatal(err)
	}
	return key
}

// The vectors were computed apart from this package. If one changes, sites lose their BMCs.
func TestFixedVectors(t *testing.T) {
	t.Parallel()
	sealed, _ := hex.DecodeString("01" + "000102030405060708090a0b" + "2e3d18dfc0d2" + "793d951a9ffe6fb4176530721389651a")
	for _, lineEnd := range []string{"", "\n", "\r\n"} {
		key := keyOf(t, material+lineEnd)
		opened, err := key.Open(mac, sealed)
		if err != nil {
			t.Error(err)
		}
		for want, got := range map[string]string{
			"Zh7Kv8Qf_Qp3Hk5F":                 string(key.Derive(mac)),
			"Sx3Gj3Fq_Rb4Au9W":                 string(key.Derive(inventory.MAC{0xb8, 0x3f, 0xd2, 0x90, 0xab, 0xcd})),
			"c214fd2a5c9022f3b00f9eee48d32be4": key.Check(),
			"fc7ae60af7f88afde234ec30":         key.Fingerprint(mac, inventory.Login{Username: "root", Password: "calvin"}),
			"calvin":                           string(opened),
		} {
			if got != want {
				t.Errorf("with line end %q: got %q, want %q", lineEnd, got, want)
			}
		}
	}
}

func TestDerivedPasswordsDifferAndHaveEveryClass(t *testing.T) {
	t.Parallel()
	key, seen := keyOf(t, material), map[inventory.Password]bool{}
	shape := regexp.MustCompile(`^([A-Z][a-z]\d){2}[A-Z][a-z][-_]([A-Z][a-z]\d){2}[A-Z]$`)
	for i := range 5000 {
		password := key.Derive(inventory.MAC{2, 0, 0, 0, byte(i >> 8), byte(i)})
		if seen[password] || !shape.MatchString(string(password)) {
			t.Fatalf("password %d, %q, is repeated or misshapen", i, string(password))
		}
		seen[password] = true
	}
}

func TestASealOpensOnlyIntactForItsKeyAndBMC(t *testing.T) {
	t.Parallel()
	key := keyOf(t, material)
	sealed := key.Seal(mac, "calvin")
	if got, err := key.Open(mac, sealed); err != nil || got != "calvin" {
		t.Fatalf("opened %q, %v", string(got), err)
	}
	if bytes.Equal(sealed, key.Seal(mac, "calvin")) {
		t.Error("two seals of one password are alike")
	}
	if _, err := key.Open(inventory.MAC{2, 0, 0, 0, 0, 2}, sealed); err == nil {
		t.Error("it opened for another BMC")
	}
	if _, err := keyOf(t, material+"w").Open(mac, sealed); err == nil {
		t.Error("it opened with another key")
	}
	for i := range sealed {
		damaged := bytes.Clone(sealed)
		damaged[i] ^= 1
		for _, bad := range [][]byte{damaged, sealed[:i]} {
			if _, err := key.Open(mac, bad); err == nil {
				t.Errorf("%x opened", bad)
			}
		}
	}
}

func TestLoad(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ content, want string }{
		"random bytes that end like a line": {material[:31] + "\n", ""},
		"short":                             {material[:31], "holds 31 bytes"},
		"padded with line ends":             {"a" + strings.Repeat("\n", 40), "holds 1 bytes"},
		"endless":                           {strings.Repeat("a", maxKeyBytes+1), "too long"},
	} {
		path := filepath.Join(t.TempDir(), "key")
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Load(path)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestGenerateWritesAPrivateKeyOnce(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "key")
	if err := Generate(path); err != nil {
		t.Fatal(err)
	}
	first, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	if Generate(path) == nil {
		t.Error("a second Generate succeeded")
	}
	if again, err := Load(path); err != nil || again.Check() != first.Check() {
		t.Errorf("the key did not survive: %v", err)
	}
}
