package expected

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// archive is a package of XML parts (ECMA-376 part 2), which it unpacks within a limit.
type archive struct {
	parts    map[string]*zip.File
	unpacked int
}

// maxToken bounds one tag or text. A cell holds 32,767 characters at most.
const maxToken = 1 << 20

var (
	errDamaged  = errors.New("is a damaged workbook, or was cut short: save it again")
	errUnpacked = fmt.Errorf("unpacks to more than %d MiB: %s", maxUnpacked>>20, HowToSplit)
)

func openArchive(data []byte) (*archive, error) {
	const maxParts = 10_000
	// Each part has this mark in the directory, which would be read whole.
	if bytes.Count(data, []byte("PK\x01\x02")) > maxParts {
		return nil, fmt.Errorf("is an archive of more than %d files, which no workbook has", maxParts)
	}
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is used as a path
		return nil, errDamaged
	}
	a := &archive{parts: map[string]*zip.File{}}
	for _, f := range r.File {
		a.parts[partName(f.Name)] = f
	}
	return a, nil
}

func partName(name string) string {
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/")))
}

// tokenLimit fails a read that takes one token too far.
type tokenLimit struct {
	r    io.Reader
	read int
}

func (l *tokenLimit) Read(p []byte) (int, error) {
	if l.read > maxToken {
		return 0, errDamaged
	}
	n, err := l.r.Read(p)
	l.read += n
	return n, err
}

// walk passes on each token of a part. Prefixes are left unresolved, as local names tell enough.
func (a *archive) walk(name string, visit func(xml.Token) error) error {
	f := a.parts[name]
	if f == nil {
		return errDamaged
	}
	// archive/zip fails a part that is longer than it claims.
	if f.UncompressedSize64 > uint64(maxUnpacked-a.unpacked) {
		return errUnpacked
	}
	a.unpacked += int(f.UncompressedSize64)
	r, err := f.Open()
	if err != nil {
		return errDamaged
	}
	defer r.Close()
	limit := &tokenLimit{r: r}
	decoder := xml.NewDecoder(bufio.NewReaderSize(limit, 32<<10))
	for depth := 0; ; limit.read = 0 {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && depth == 0 {
			return nil
		} else if err != nil {
			return errDamaged
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

// maxElements bounds the lists of sheets, relationships and styles. Excel allows 65,490 styles.
const maxElements = 500_000

// elements is walk for the small parts, of which only the tags matter.
func (a *archive) elements(name string, visit func(xml.StartElement)) error {
	const maxSmallPart = 32 << 20
	if f := a.parts[name]; f != nil && f.UncompressedSize64 > maxSmallPart {
		return errDamaged
	}
	n := 0
	return a.walk(name, func(token xml.Token) error {
		if e, ok := token.(xml.StartElement); ok {
			if n++; n > maxElements {
				return errDamaged
			}
			visit(e)
		}
		return nil
	})
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// relationship leads from one part to another. role is the last word of its type.
type relationship struct{ role, target string }

// relationships returns those of a part, by id.
func (a *archive) relationships(part string) (map[string]relationship, error) {
	dir, file := path.Split(part)
	if len(dir) > maxText { // each target repeats it
		return nil, errDamaged
	}
	found := map[string]relationship{}
	return found, a.elements(dir+"_rels/"+file+".rels", func(e xml.StartElement) {
		target := attribute(e, "Target")
		if !strings.HasPrefix(target, "/") {
			target = dir + target
		}
		found[attribute(e, "Id")] = relationship{path.Base(attribute(e, "Type")), partName(target)}
	})
}

func targetOf(relationships map[string]relationship, role string) string {
	for _, r := range relationships {
		if r.role == role {
			return r.target
		}
	}
	return ""
}
