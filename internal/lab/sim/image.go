package sim

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/util/column"
)

// image is a firmware file's first line, which ends with the SHA-256 of the rest in place of a signature.
type image struct{ model, component, version string }

// name is how Options.BadImage names the image.
func (img image) name() string { return img.model + "/" + img.component }

func imageNames() (names []string) {
	for _, m := range model.BuiltIn() {
		for _, c := range m.Firmware {
			names = append(names, image{model: m.Name, component: c.Name}.name())
		}
	}
	return names
}

var imageHeader = regexp.MustCompile(`^muster-sim-firmware (\S+) (\S+) ([\w.+-]{1,64}) ([0-9a-f]{64})\n$`)

// Image returns a firmware file. The model is what [BMC.Model] returns.
func Image(model, component, version string) []byte {
	payload := make([]byte, 32<<10)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(model + component + version))).Read(payload) // it cannot fail
	header := fmt.Appendf(nil, "muster-sim-firmware %s %s %s %x\n", model, component, version, sha256.Sum256(payload))
	return append(header, payload...)
}

// readImage returns the zero image for a file that is damaged or no firmware.
func readImage(r io.Reader) (image, error) {
	br := bufio.NewReader(io.LimitReader(r, model.MaxImageSize))
	line, err := br.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return image{}, err
	}
	header := imageHeader.FindStringSubmatch(string(line))
	sum := sha256.New()
	if _, err := io.Copy(sum, br); err != nil {
		return image{}, err
	}
	if header == nil || header[4] != hex.EncodeToString(sum.Sum(nil)) {
		return image{}, nil
	}
	return image{header[1], header[2], header[3]}, nil
}

// WriteFirmware creates dir with each component's current image, and returns [host_models] tables that name them.
// A model that takes no upload needs [ServeFirmware] instead.
func WriteFirmware(dir string) (tomlText string, _ error) { return writeFirmware(dir, "") }

// ServeFirmware is [WriteFirmware], but gives a URL to each model that takes no upload.
// It serves those images on 127.0.0.1 until stop is called.
func ServeFirmware(dir string) (tomlText string, stop func(), _ error) {
	l, err := loopback.ListenTCP(loopback.One, 0)
	if err != nil {
		return "", nil, fmt.Errorf("firmware server: %w", err)
	}
	tomlText, err = writeFirmware(dir, "http://"+l.Addr().String())
	if err != nil {
		return "", nil, errors.Join(err, l.Close())
	}
	// The folder may hold other files of the user's, so the images come from memory.
	mux := http.NewServeMux()
	for _, m := range model.BuiltIn() {
		for _, c := range m.Firmware {
			mux.HandleFunc("GET /"+imageName(m, c), func(w http.ResponseWriter, r *http.Request) {
				http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(Image(m.Name, c.Name, c.Current)))
			})
		}
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	var wg sync.WaitGroup
	wg.Go(func() { _ = server.Serve(l) }) // it returns only at Close
	return tomlText, func() {
		_ = server.Close() // nothing is left to save
		wg.Wait()
	}, nil
}

func imageName(m *model.Model, c model.Firmware) string {
	return fmt.Sprintf("%s-%s-%s.bin", m.Name, c.Name, c.Current)
}

func writeFirmware(dir, baseURL string) (tomlText string, _ error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	var out strings.Builder
	for _, m := range model.BuiltIn() {
		ordering := column.Of(m.Firmware, func(f model.Firmware) string { return f.Name })
		fmt.Fprintf(&out, "[host_models.%s]\nvendor = %q\nmodel = %q\n", m.Name, m.Vendor, m.Product)
		fmt.Fprintf(&out, "ordering = [\"%s\"]\n\n", strings.Join(ordering, `", "`))
		for _, c := range m.Firmware {
			name, drains := c.Name, ""
			if c.Needs == model.ACCycle {
				drains = ", power_drains_needed = 1"
			}
			file := filepath.Join(dir, imageName(m, c))
			content := Image(m.Name, name, c.Current)
			if err := os.WriteFile(file, content, 0o644); err != nil {
				return "", err
			}
			source := fmt.Sprintf("filename = %q", file)
			if baseURL != "" && m.OnlyFetches {
				source = fmt.Sprintf("url = %q", baseURL+"/"+imageName(m, c))
			}
			fmt.Fprintf(&out, componentTable,
				m.Name, name, c.ReportedAs, c.Threshold, c.Current, source, sha256.Sum256(content), drains)
		}
		if len(m.WantedBIOS) > 0 {
			fmt.Fprintf(&out, "[host_models.%s.bios]\n", m.Name)
			for _, name := range slices.Sorted(maps.Keys(m.WantedBIOS)) {
				fmt.Fprintf(&out, "%q = %#v\n", name, m.WantedBIOS[name])
			}
			out.WriteByte('\n')
		}
	}
	return out.String(), nil
}

const componentTable = `[host_models.%s.components.%s]
current_version_reported_as = %q
preingest_upgrade_when_below = %q
known_firmware = [{ version = %q, default = true, %s, checksum = "%x"%s }]

`
