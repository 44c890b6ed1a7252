package sim

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"

	"github.com/muster/muster/internal/lab/sim/model"
)

// image is what a firmware file's first line says. The line ends with the SHA-256 of
// the rest of the file, which stands for a signature.
type image struct{ model, component, version string }

var imageHeader = regexp.MustCompile(`^muster-sim-firmware (\S+) (\S+) ([\w.+-]{1,64}) ([0-9a-f]{64})\n$`)

// Image returns a firmware file. The model is a [Baseline]'s Name.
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
