package sheet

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

	"github.com/muster/muster/internal/operator/expected"
)

// archive is a zip file of XML parts (ECMA-376 part 2). Its limits stop a zip bomb before it costs much.
type archive struct {
	parts    map[string]*zip.File
	unpacked int
}

const (
	maxParts    = 10_000
	maxUnpacked = 256 << 20
	// maxElementBytes bounds what is decoded at once: a tag, a string or a row. A cell holds 32,767 characters.
	maxElementBytes = 1 << 20
	maxDepth        = 100
	// These bound the lists of sheets, relationships and styles. Excel allows 65,490 styles.
	maxSmallPartBytes, maxSmallPartElements = 32 << 20, 500_000
)

var errDamaged = errors.New("is a damaged workbook, or was cut short: save it again")

func openArchive(data []byte) (*archive, error) {
	// archive/zip reads the whole directory, in which each part starts with this signature.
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

// element is a start tag that a walk has reached.
type element struct {
	xml.StartElement

	parent  string
	decoder *xml.Decoder
	source  *bufio.Reader
	decoded bool
}

func (e *element) attribute(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// decode reads the whole element, whose children the walk then skips.
func (e *element) decode(into any) error {
	e.decoded = true
	if e.decoder.DecodeElement(into, &e.StartElement) != nil {
		return errDamaged
	}
	return nil
}

func (a *archive) walk(name string, visit func(*element) error) error {
	f := a.parts[name]
	if f == nil {
		return errDamaged
	}
	// The stated size can be trusted, because archive/zip fails a part that is longer.
	if f.UncompressedSize64 > uint64(maxUnpacked-a.unpacked) {
		return fmt.Errorf("unpacks to more than %d MiB: %s", maxUnpacked>>20, expected.HowToSplit)
	}
	a.unpacked += int(f.UncompressedSize64)
	r, err := f.Open()
	if err != nil {
		return errDamaged
	}
	defer r.Close()
	limited := &limitedSource{Reader: bufio.NewReaderSize(r, 64<<10)}
	decoder := xml.NewDecoder(limited)
	for parents := []string{""}; len(parents) < maxDepth; {
		limited.left = maxElementBytes
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && limited.left > 0 {
			return nil
		} else if err != nil {
			return errDamaged
		}
		switch tag := token.(type) {
		case xml.StartElement:
			e := element{StartElement: tag, parent: parents[len(parents)-1], decoder: decoder, source: limited.Reader}
			if err := visit(&e); err != nil {
				return err
			}
			if !e.decoded {
				parents = append(parents, tag.Name.Local)
			}
		case xml.EndElement:
			parents = parents[:len(parents)-1]
		}
	}
	return errDamaged
}

// limitedSource ends after some bytes. An xml.Decoder reads it byte by byte, and so keeps no buffer of its own.
type limitedSource struct {
	*bufio.Reader

	left int
}

func (s *limitedSource) ReadByte() (byte, error) {
	if s.left == 0 {
		return 0, io.EOF
	}
	s.left--
	return s.Reader.ReadByte()
}

// walkSmall is walk for the parts that hold no cells.
func (a *archive) walkSmall(name string, visit func(*element) error) error {
	if f := a.parts[name]; f != nil && f.UncompressedSize64 > maxSmallPartBytes {
		return errDamaged
	}
	count := 0
	return a.walk(name, func(e *element) error {
		count++
		if count > maxSmallPartElements {
			return errDamaged
		}
		return visit(e)
	})
}

// relationship leads from one part to another. Its role is the last word of its type.
type relationship struct{ role, target string }

// relationships returns a part's relationships by id.
func (a *archive) relationships(part string) (map[string]relationship, error) {
	dir, file := path.Split(part)
	if len(dir) > expected.MaxText { // each target repeats it
		return nil, errDamaged
	}
	found := map[string]relationship{}
	return found, a.walkSmall(dir+"_rels/"+file+".rels", func(e *element) error {
		target := e.attribute("Target")
		if !strings.HasPrefix(target, "/") {
			target = dir + target
		}
		found[e.attribute("Id")] = relationship{path.Base(e.attribute("Type")), partName(target)}
		return nil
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
