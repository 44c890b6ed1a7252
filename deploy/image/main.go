// Image writes the root file system of Muster's image to standard output, as a tar file.
// Unlike setcap, it needs neither root nor Linux. Run it from the top of the repository.
package main

import (
	"archive/tar"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: go run ./deploy/image BINARY NOTICES > root.tar")
		os.Exit(2)
	}
	if err := writeRoot(os.Stdout, os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func writeRoot(out io.Writer, binaryPath, noticesPath string) error {
	program, programErr := os.ReadFile(binaryPath)
	licence, licenceErr := os.ReadFile("LICENSE")
	notices, noticesErr := os.ReadFile(noticesPath)
	roots, rootsErr := systemRoots()
	if err := errors.Join(programErr, licenceErr, noticesErr, rootsErr); err != nil {
		return err
	}
	w := tar.NewWriter(out)
	for _, dir := range []string{"bin", "etc", "etc/muster", "etc/ssl", "etc/ssl/certs"} {
		if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o755}); err != nil {
			return err
		}
	}
	for _, file := range []struct {
		name    string
		content []byte
	}{
		{"LICENSE", licence},
		{"THIRD_PARTY_NOTICES", notices},
		{"bin/muster", program},
		{"etc/group", []byte("muster:x:65532:\n")},
		{"etc/passwd", []byte("muster:x:65532:65532::/nonexistent:/nonexistent\n")},
		{"etc/ssl/certs/ca-certificates.crt", roots},
	} {
		header := &tar.Header{Name: file.name, Mode: 0o644, Size: int64(len(file.content))}
		if path.Dir(file.name) == "bin" {
			header.Mode, header.PAXRecords = 0o755, map[string]string{"SCHILY.xattr.security.capability": mayBindLowPorts()}
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := w.Write(file.content); err != nil {
			return err
		}
	}
	return w.Close()
}

// mayBindLowPorts is cap_net_bind_service=p, as Linux's struct vfs_cap_data.
// cmd/muster/capability_linux.go says why it is not =ep.
func mayBindLowPorts() string {
	const revision2, netBindService = 0x02000000, 10
	var data []byte
	for _, word := range []uint32{revision2, 1 << netBindService, 0, 0, 0} {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return string(data)
}

// systemRoots returns this machine's authorities, for PostgreSQL and NATS over TLS.
func systemRoots() ([]byte, error) {
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		return os.ReadFile(file)
	}
	for _, file := range []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"} {
		if roots, err := os.ReadFile(file); err == nil {
			return roots, nil
		}
	}
	return nil, errors.New("found no CA certificates to copy: install ca-certificates, or set SSL_CERT_FILE")
}
