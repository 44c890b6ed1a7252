package preingest

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/muster/muster/internal/config"
)

// hashes has the checksums that vendors publish, by their length in hex.
var hashes = map[int]func() hash.Hash{32: md5.New, 40: sha1.New, 64: sha256.New, 128: sha512.New}

// images opens firmware files, and sums each only once while it stays unchanged.
type images struct {
	mu   sync.Mutex
	sums map[config.Image]summed
}

type summed struct {
	file os.FileInfo
	sum  string
}

// open returns the image's file, if it has the configured checksum.
func (im *images) open(image config.Image) (_ *os.File, size int64, err error) {
	file, err := os.Open(image.Filename)
	if err != nil {
		return nil, 0, err
	}
	s, err := im.sum(image, file)
	if err == nil && !strings.EqualFold(s.sum, image.Checksum) {
		err = fmt.Errorf("%s has the checksum %s, not %s", image.Filename, s.sum, image.Checksum)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, s.file.Size(), nil
}

func (im *images) sum(image config.Image, file *os.File) (summed, error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	info, err := file.Stat()
	if err != nil {
		return summed{}, err
	}
	s, ok := im.sums[image]
	if ok && os.SameFile(s.file, info) && s.file.Size() == info.Size() && s.file.ModTime().Equal(info.ModTime()) {
		return s, nil
	}
	newHash := hashes[len(image.Checksum)]
	if newHash == nil {
		return summed{}, fmt.Errorf("the checksum of %s is no MD5, SHA-1, SHA-256 or SHA-512", image.Filename)
	}
	h := newHash()
	if _, err := io.Copy(h, io.NewSectionReader(file, 0, info.Size())); err != nil {
		return summed{}, err
	}
	im.sums[image] = summed{info, hex.EncodeToString(h.Sum(nil))}
	return im.sums[image], nil
}
