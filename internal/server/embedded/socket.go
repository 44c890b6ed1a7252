package embedded

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// The cluster's folder and TMPDIR can both be too long for a socket's
	// name, which holds about 100 bytes, or be closed to the account.
	socketPrefix = "/tmp/muster-pg-"
	socketPort   = "5432" // Only names the socket: nothing listens on TCP.
	socketName   = ".s.PGSQL." + socketPort
)

// makeSocketDir returns a folder that only the account can enter, which is all
// the access control that the server has. Its name follows from the cluster's
// path, so the URL survives a restart and a crash leaves no litter for long.
func makeSocketDir(a account, data string) (string, error) {
	sum := sha256.Sum256([]byte(data))
	dir := fmt.Sprintf("%s%x", socketPrefix, sum[:8])
	if os.Mkdir(dir, 0o700) == nil {
		return dir, a.adopt(dir)
	}
	info, err := os.Lstat(dir)
	if err == nil && info.Mode()&(fs.ModeType|fs.ModePerm) == fs.ModeDir|0o700 && ownerOf(info).uid == a.uid {
		return dir, nil
	}
	// Someone else has taken the name.
	dir, err = os.MkdirTemp(filepath.Split(socketPrefix))
	if err != nil {
		return "", err
	}
	return dir, a.adopt(dir)
}
