package images

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
)

// hashes has the checksums that vendors publish, by their length in hex.
var hashes = map[int]func() hash.Hash{32: md5.New, 40: sha1.New, 64: sha256.New, 128: sha512.New}

// sumLike sums a file with the hash that made the wanted checksum. It leaves the file's offset alone.
func sumLike(ctx context.Context, wanted string, file io.ReaderAt, size int64) (string, error) {
	newHash := hashes[len(wanted)]
	if newHash == nil {
		return "", errors.New("its checksum is no MD5, SHA-1, SHA-256 or SHA-512")
	}
	h := newHash()
	// An image may have gigabytes, so it is read in pieces between which the caller can give up.
	const piece = 16 << 20
	for offset := int64(0); offset < size; offset += piece {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if _, err := io.Copy(h, io.NewSectionReader(file, offset, min(piece, size-offset))); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

func compare(name, found, wanted string) error {
	if !strings.EqualFold(found, wanted) {
		return fmt.Errorf("%s has the checksum %s, not %s", name, found, wanted)
	}
	return nil
}
