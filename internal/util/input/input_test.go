package input

import (
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func TestText(t *testing.T) {
	const want = "a = \"é😀\"\nb = 2\n"
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8":              unicode.UTF8,
		"UTF-8 with mark":    unicode.UTF8BOM,
		"UTF-16LE with mark": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE with mark": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, text := range []string{want, "a = \"é😀\"\r\nb = 2\r\n\x1a", "a = \"é😀\"\rb = 2\r"} {
			data, err := enc.NewEncoder().Bytes([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Text(data); err != nil || string(got) != want {
				t.Errorf("%s: Text(%q) = %q, %v", name, text, got, err)
			}
		}
	}
}

func TestTextNamesTheWideEncodingsThatItDoesNotRead(t *testing.T) {
	for name, enc := range map[string]encoding.Encoding{
		"UTF-16LE":           unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"UTF-16BE":           unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-32LE with mark": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
		"UTF-32BE with mark": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	} {
		data, _ := enc.NewEncoder().Bytes([]byte("a = 1"))
		if _, err := Text(data); err == nil || !err.Wide {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestTextRefusesLegacyEncodings(t *testing.T) {
	if _, err := Text([]byte("one\r\ntwo\r\ncaf\xe9\r\n")); err == nil || err.Line != 3 {
		t.Errorf("got %#v, want an error on line 3", err)
	}
}

func TestLines(t *testing.T) {
	lines := NewLines([]byte("a\n\nb"))
	for offset, want := range []int{1, 1, 2, 3} {
		if got := lines.At(offset); got != want {
			t.Errorf("At(%d) = %d, want %d", offset, got, want)
		}
	}
}

func TestClosest(t *testing.T) {
	known := []string{"mtu", "type", "gateway", "reserve_first"}
	for word, want := range map[string]string{
		"MTU": "mtu", "tpye": "type", "gatway": "gateway", "reservedFirst": "reserve_first",
		"time": "", "first": "", "": "",
	} {
		if got, ok := Closest(word, known); got != want || ok != (want != "") {
			t.Errorf("Closest(%q) = %q, %v, want %q", word, got, ok, want)
		}
	}
}

func TestTidy(t *testing.T) {
	if got := Tidy("\ufeff PowerEdge\u00a0R7\u200b50\t\n"); got != "PowerEdge R750" {
		t.Errorf("got %q", got)
	}
}
