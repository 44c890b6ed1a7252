package sheet

import (
	"encoding/xml"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// These are as Excel, LibreOffice and excelize write them, without the closing tag.
var (
	plainRows = []string{
		`<row r="2" spans="1:3" x14ac:dyDescent="0.25"><c r="A2" s="3" t="s"><v>7</v></c><c r="C2" s="1"/>`,
		`<row r="3" customFormat="false" ht="12.8" hidden="true"><c r="A3" s="0" t="n"><v>12</v></c>`,
		`<row><c t="inlineStr"><is><t xml:space="preserve"> a"b </t></is></c><c></c><c><v></v></c>`,
	}
	plainStrings = []string{`<si><t>02:00:00:0a:1b:2c</t>`, `<si><t xml:space="preserve"> a </t>`}
)

func TestWhatSpreadsheetsWriteIsPlain(t *testing.T) {
	for _, text := range plainRows {
		if !plainRow(text, new(xmlRow)) {
			t.Errorf("not plain: %s", text)
		}
	}
	for _, text := range plainStrings {
		if _, ok := plainString(text); !ok {
			t.Errorf("not plain: %s", text)
		}
	}
}

func FuzzPlainXMLReadsAsEncodingXMLDoes(f *testing.F) {
	for _, text := range append(plainRows, plainStrings...) {
		f.Add(text)
	}
	for _, text := range []string{
		`<si><t>a&amp;b</t>`, `<si><t>]]></t>`, "<si><t>a\r\nb</t>", "<si><t>\xff</t>", `<si><t>a</t><r><t>b</t></r>`,
		`<row x:r="4">`, `<row r="x">`, `<row hidden="maybe">`, `<row r="1"/><row r="2">`, `<row a b="1">`,
		`<row><c><f>1+1</f><v>2</v></c>`, `<row><c s="-1"/>`, `<row><c><v>1</v>`, `<row><col/>`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agree := func(plain, decoded any, closing string) {
			if err := xml.Unmarshal([]byte(text+closing), decoded); err != nil {
				t.Fatalf("%q was taken for plain: %v", text, err)
			}
			if diff := cmp.Diff(decoded, plain, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%q: %s", text, diff)
			}
		}
		if row := new(xmlRow); plainRow(text, row) {
			agree(row, new(xmlRow), "</row>")
		}
		if item, ok := plainString(text); ok {
			agree(&item, new(xmlText), "</si>")
		}
	})
}
