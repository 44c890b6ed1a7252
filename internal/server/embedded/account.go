package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is who PostgreSQL runs as.
type account struct{ uid, gid uint32 }

func self() account { return account{uint32(os.Geteuid()), uint32(os.Getegid())} }

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{stat.Uid, stat.Gid}
}

// chooseAccount picks the account for the cluster at data, which need not
// exist yet. PostgreSQL refuses to run as root, or as anyone but the owner.
func chooseAccount(data string) (account, error) {
	me := self()
	info, err := os.Stat(data)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return account{}, err
	}
	exists := err == nil
	switch {
	case me.uid != 0 && exists && ownerOf(info).uid != me.uid:
		return account{}, fmt.Errorf("%s belongs to user %d: run as that user or as root, or choose another data_dir",
			data, ownerOf(info).uid)
	case me.uid != 0:
		return me, nil
	case exists && ownerOf(info).uid != 0:
		return ownerOf(info), nil
	}
	a := unprivileged()
	if exists { // Root copied it here, from a backup for example.
		return a, a.adopt(data)
	}
	return a, nil
}

// unprivileged prefers PostgreSQL's own account, as other daemons share nobody.
func unprivileged() account {
	for _, name := range []string{"postgres", "_postgres"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return account{uint32(uid), uint32(gid)}
		}
	}
	return account{nobody, nobody}
}

// adopt hands a tree to the account. Parents go last, so that the account
// cannot swap in a link mid-walk and an interrupted run is repeated.
func (a account) adopt(root string) error {
	if a.uid == self().uid {
		return nil
	}
	var paths []string
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	for i := len(paths) - 1; i >= 0 && err == nil; i-- {
		err = os.Lchown(paths[i], int(a.uid), int(a.gid))
	}
	return err
}

// credential is nil when there is no privilege to drop.
func (a account) credential() *syscall.Credential {
	if a.uid == self().uid {
		return nil
	}
	return &syscall.Credential{Uid: a.uid, Gid: a.gid}
}
