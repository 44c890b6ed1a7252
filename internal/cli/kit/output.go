package kit

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/muster/muster/internal/util/text"
)

func WantsJSON(cmd *cobra.Command) bool { return cmd.Flag("output").Value.String() == "json" }

// Show prints a result as JSON, or as the text that describe writes.
func Show(cmd *cobra.Command, result any, describe func(*Printer)) error {
	if WantsJSON(cmd) {
		encoder := json.NewEncoder(text.Escaping(cmd.OutOrStdout()))
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	return PrintTo(cmd.OutOrStdout(), describe)
}

// ShowVerbatim is Show for a text that must not be aligned or cleaned, such as a file.
func ShowVerbatim(cmd *cobra.Command, result any, verbatim string) error {
	if WantsJSON(cmd) {
		return Show(cmd, result, nil)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), verbatim)
	return err
}

// PrintTo writes the text that describe makes, with its columns aligned.
func PrintTo(w io.Writer, describe func(*Printer)) error {
	var padded strings.Builder
	p := &Printer{tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)}
	describe(p)
	_ = p.table.Flush() // into memory, which cannot fail
	// Empty last cells keep their columns aligned, but leave trailing spaces.
	out := bufio.NewWriter(w)
	for line := range strings.Lines(padded.String()) {
		_, _ = fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return out.Flush()
}

// Printer writes aligned text. No value can bring a control character to the terminal.
type Printer struct{ table *tabwriter.Writer }

func (p *Printer) Line(format string, args ...any) {
	_, _ = fmt.Fprintln(p.table, text.Clean(fmt.Sprintf(format, args...), math.MaxInt))
}

// Header writes a table's column names, which are separated by commas.
func (p *Printer) Header(names string) {
	_, _ = fmt.Fprintln(p.table, strings.ReplaceAll(names, ",", "\t"))
}

// Row writes one row of a table. An empty cell, unless it is the last, shows as a dash.
func (p *Printer) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, c := range cells {
		texts[i] = Cell(c)
		if texts[i] == "" && i < len(cells)-1 {
			texts[i] = "-"
		}
	}
	_, _ = fmt.Fprintln(p.table, strings.Join(texts, "\t"))
}

// Field writes a name and a value, or nothing if there is no value.
func (p *Printer) Field(name string, value any) {
	if Cell(value) != "" {
		p.Row(name+":", value)
	}
}

// proseWidth leaves room for a label in a terminal of 80 columns.
const proseWidth = 62

// Prose is Field for sentences, which it wraps. The name " " continues the field above.
func (p *Printer) Prose(name, sentences string) {
	label := " "
	if name != " " {
		label = name + ":"
	}
	for _, line := range breakLines(sentences, proseWidth) {
		p.Row(label, line)
		label = " "
	}
}

// Paragraph writes indented, wrapped sentences.
func (p *Printer) Paragraph(sentences string) {
	const width = 76
	for _, line := range breakLines(sentences, width) {
		p.Line("  %s", line)
	}
}

func breakLines(sentences string, width int) (lines []string) {
	for word := range strings.FieldsSeq(sentences) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Cell formats a value without control characters. An unset address, id or time is empty.
func Cell(value any) string {
	switch value {
	case netip.Addr{}, uuid.Nil, (*time.Time)(nil):
		return ""
	}
	switch v := value.(type) {
	case *time.Time:
		return Cell(*v)
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.Local().Format(time.DateTime)
	}
	return text.Clean(fmt.Sprint(value), math.MaxInt)
}

// Warn writes to stderr.
func Warn(cmd *cobra.Command, format string, args ...any) {
	_ = PrintTo(cmd.ErrOrStderr(), func(p *Printer) { p.Line(format, args...) })
}

func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Confirm shows a preview and a warning on stderr, and returns an error unless the operator types yes.
func Confirm(cmd *cobra.Command, warning string, preview func(*Printer)) error {
	if err := PrintTo(cmd.ErrOrStderr(), preview); err != nil {
		return err
	}
	cmd.PrintErr(warning, " Type yes to go on: ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // A failed read counts as no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case line := <-answer:
		if line != "yes" && line != "y" {
			return errors.New("not confirmed, so nothing was done; in a script, give --yes")
		}
		return nil
	}
}
