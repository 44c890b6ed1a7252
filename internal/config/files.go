package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// paths returns the settings that name a file or folder, apart from images.
func (c *Config) paths() map[key]*string {
	return map[key]*string{
		"data_dir":                           &c.DataDir,
		"profile":                            &c.Profile,
		"nats.ca_file":                       &c.NATS.CAFile,
		"nats.cert_file":                     &c.NATS.CertFile,
		"nats.key_file":                      &c.NATS.KeyFile,
		"nats.credentials_file":              &c.NATS.CredentialsFile,
		"credentials.key_file":               &c.Credentials.KeyFile,
		"credentials.site_password_file":     &c.Credentials.SitePasswordFile,
		"api.token_file":                     &c.API.TokenFile,
		"api.read_token_file":                &c.API.ReadTokenFile,
		"api.tls_cert_file":                  &c.API.TLSCertFile,
		"api.tls_key_file":                   &c.API.TLSKeyFile,
		"site_explorer.bmc_ca_file":          &c.SiteExplorer.BMCCAFile,
		"firmware_global.firmware_directory": &c.Firmware.Directory,
	}
}

// eachImage visits the firmware images of all models, in order.
func (c *Config) eachImage(visit func(key, *Image, Component)) {
	for name, model := range sorted(c.HostModels) {
		for part, component := range sorted(model.Components) {
			for i := range component.Known {
				k := keyOf("host_models", name, "components", part, "known_firmware").index(i)
				visit(k, &component.Known[i], component)
			}
		}
	}
}

// TargetImage is an image that an update would install.
type TargetImage struct {
	// Key names its table, as in host_models.r750.components.bmc.known_firmware[0].
	Key string
	Image
}

// TargetImages returns the target of each component of each model, in order.
func (c *Config) TargetImages() (targets []TargetImage) {
	c.eachImage(func(k key, image *Image, of Component) {
		if target, ok := of.Target(); ok && target.Version == image.Version {
			targets = append(targets, TargetImage{string(k), target})
		}
	})
	return targets
}

// MissingFiles describes the files that the settings name and this machine lacks. Loading does
// not look for them, so that a configuration can be checked away from the server.
func (c *Config) MissingFiles() []string {
	var missing []string
	look := func(k key, path string) {
		if _, err := os.Stat(path); path != "" && err != nil {
			missing = append(missing, fmt.Sprintf("%s: %v", k, err))
		}
	}
	for k, path := range sorted(c.paths()) {
		if k != "data_dir" { // made at start-up
			look(k, *path)
		}
	}
	c.eachImage(func(k key, image *Image, _ Component) { look(k.child("filename"), image.Filename) })
	return missing
}

func (l *loader) resolvePaths(c *Config) {
	for k, path := range c.paths() {
		// A variable's path is relative to the working directory, like any other in a shell.
		if l.variables[k] == "" {
			*path = within(filepath.Dir(l.file), *path)
		}
	}
	dir := cmp.Or(c.Firmware.Directory, filepath.Dir(l.file))
	c.eachImage(func(_ key, image *Image, _ Component) { image.Filename = within(dir, image.Filename) })
}

func within(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (l *loader) readSitePassword(c *Credentials) {
	const inline, file key = "credentials.site_password", "credentials.site_password_file"
	if c.SitePassword != "" && c.SitePasswordFile != "" {
		switch inlineWins, fileWins := l.variables[inline] != "", l.variables[file] != ""; {
		case inlineWins == fileWins:
			l.fail(file, "site_password is set too: keep one of the two")
			return
		case inlineWins:
			c.SitePasswordFile = ""
		}
	}
	source := inline
	if c.SitePasswordFile != "" {
		source = file
		password, err := readPassword(c.SitePasswordFile)
		if err != nil {
			l.fail(file, "%v", err)
			return
		}
		c.SitePassword = password
	}
	if password := string(c.SitePassword); hasControl(password) {
		l.fail(source, "the password holds a line end or another control character")
	} else if strings.TrimSpace(password) != password {
		l.warn(source, "the password starts or ends with a space, which is kept")
	}
}

// readPassword drops one trailing line end and nothing else: a space may be part of a password.
func readPassword(path string) (inventory.Password, error) {
	data, err := input.ReadSmallFile(path, 4096, "password")
	if err != nil {
		return "", err
	}
	text, notText := input.Text(data)
	password := strings.TrimSuffix(string(text), "\n")
	switch {
	case notText != nil:
		return "", fmt.Errorf("%s: %w", path, notText)
	case password == "":
		return "", fmt.Errorf("%s is empty", path)
	}
	return inventory.Password(password), nil
}
