// Package secrets seals passwords under a key that is kept outside the database. Begin at [Key].
package secrets

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

const (
	minKeyBytes = 32
	maxKeyBytes = 1 << 20
	// sealVersion leads every sealed value, so that the format can change.
	sealVersion = 1
)

// Key is the site's key. Each use has a subkey of its own.
type Key struct {
	aead        cipher.AEAD
	fingerprint []byte
	derive      []byte
	check       []byte
}

func Load(path string) (*Key, error) {
	material, err := input.ReadSmallFile(path, maxKeyBytes, "key")
	if err != nil {
		return nil, fmt.Errorf("read the key for BMC logins (credentials.key_file): %w", err)
	}
	key, err := New(material)
	if err != nil {
		return nil, fmt.Errorf("key file %s: %w", path, err)
	}
	return key, nil
}

// Generate writes a new key file, and fails if one exists.
func Generate(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, rand.Text()+rand.Text())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	// The database is about to depend on the file, so its name must survive a power cut too.
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// New makes a Key of 32 or more random bytes. Line ends at the end do not count towards
// the key, because editors and secret stores add and drop them.
func New(material []byte) (*Key, error) {
	size := len(material)
	material = bytes.TrimRight(material, "\r\n")
	// The last two of 32 random bytes may look like a line end by chance.
	if size < minKeyBytes || len(material) < minKeyBytes-2 {
		return nil, fmt.Errorf("it holds %d bytes; want %d or more random ones, as from `openssl rand -hex 32`",
			len(material), minKeyBytes)
	}
	var k Key
	var seal []byte
	uses := map[string]*[]byte{"seal": &seal, "fingerprint": &k.fingerprint, "derive": &k.derive, "check": &k.check}
	for use, sub := range uses {
		subkey, err := hkdf.Key(sha256.New, material, nil, "muster "+use, 32)
		if err != nil {
			return nil, err
		}
		*sub = subkey
	}
	block, err := aes.NewCipher(seal)
	if err != nil {
		return nil, err
	}
	k.aead, err = cipher.NewGCMWithRandomNonce(block)
	return &k, err
}

// Check returns a value that tells this key from any other and reveals nothing of it.
func (k *Key) Check() string { return hex.EncodeToString(k.check[:16]) }

// Seal encrypts a password. The result opens only for the same BMC.
func (k *Key) Seal(bmc inventory.MAC, password inventory.Password) []byte {
	return k.aead.Seal([]byte{sealVersion}, nil, []byte(password), bmc[:])
}

// Open decrypts what Seal returned.
func (k *Key) Open(bmc inventory.MAC, sealed []byte) (inventory.Password, error) {
	if len(sealed) == 0 || sealed[0] != sealVersion {
		return "", fmt.Errorf("the stored password of %s is in an unknown format", bmc)
	}
	plain, err := k.aead.Open(nil, nil, sealed[1:], bmc[:])
	if err != nil {
		return "", fmt.Errorf("the stored password of %s does not open with this key: %w", bmc, err)
	}
	return inventory.Password(plain), nil
}

// Fingerprint names a login without revealing it.
func (k *Key) Fingerprint(bmc inventory.MAC, login inventory.Login) string {
	return hex.EncodeToString(mix(k.fingerprint, bmc, login.Username+"\x00"+string(login.Password))[:12])
}

// Derive returns the BMC's own password. It depends on the key and the MAC alone, so no
// restore of the database can lose it, and this function can never change. Sixteen
// characters, with each class present, fit IPMI's limit and the vendors' complexity rules.
func (k *Key) Derive(bmc inventory.MAC) inventory.Password { return k.DeriveRenewed(bmc, 0) }

// DeriveRenewed returns the BMC's own password after some renewals, since a BMC does not take
// an expired password again. Like Derive, it can never change.
func (k *Key) DeriveRenewed(bmc inventory.MAC, renewals int) inventory.Password {
	const lower, upper, digits, symbols = "abcdefghijkmnpqrstuvwxyz", "ABCDEFGHJKLMNPQRSTUVWXYZ", "23456789", "-_"
	label := ""
	if renewals > 0 {
		label = fmt.Sprintf("renewal %d", renewals)
	}
	sum := mix(k.derive, bmc, label)
	password := make([]byte, 16)
	// Classes take turns, so that there is no run such as "aa" or "1234" for a BMC to refuse.
	for i := range password {
		class := []string{upper, lower, digits}[i%3]
		if i == 8 {
			class = symbols
		}
		password[i] = class[(int(sum[2*i])<<8|int(sum[2*i+1]))%len(class)]
	}
	return inventory.Password(password)
}

func mix(key []byte, bmc inventory.MAC, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(bmc[:])
	h.Write([]byte(text))
	return h.Sum(nil)
}

// ReadCAs reads a PEM file of certificates to trust.
func ReadCAs(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return pool, nil
}
