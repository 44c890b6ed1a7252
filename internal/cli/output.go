package cli

import (
	"bufio"
	"encoding/json"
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

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("output").Value.String() == "json" }

// show prints a result as JSON, or as the text that describe writes.
func show[T any](cmd *cobra.Command, result T, describe func(*printer)) error {
	if wantsJSON(cmd) {
		encoder := json.NewEncoder(text.Escaping(cmd.OutOrStdout()))
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	return printTo(cmd.OutOrStdout(), describe)
}

// showVerbatim is show for a text that must not be aligned or cleaned, such as a file.
func showVerbatim[T any](cmd *cobra.Command, result T, verbatim string) error {
	if wantsJSON(cmd) {
		return show(cmd, result, nil)
	}
	_, err := io.WriteString(cmd.OutOrStdout(), verbatim)
	return err
}

func printTo(w io.Writer, describe func(*printer)) error {
	var padded strings.Builder
	p := &printer{tabwriter.NewWriter(&padded, 0, 0, 2, ' ', 0)}
	describe(p)
	_ = p.table.Flush() // into memory, which cannot fail
	// Empty last cells keep their columns aligned, and leave spaces that no one wants.
	out := bufio.NewWriter(w)
	for line := range strings.Lines(padded.String()) {
		_, _ = fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return out.Flush()
}

// printer writes aligned text. No value can bring a control character to the terminal.
type printer struct{ table *tabwriter.Writer }

func (p *printer) line(format string, args ...any) {
	_, _ = fmt.Fprintln(p.table, text.Clean(fmt.Sprintf(format, args...), math.MaxInt))
}

func (p *printer) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, c := range cells {
		if texts[i] = cell(c); texts[i] == "" && i < len(cells)-1 {
			texts[i] = "-"
		}
	}
	_, _ = fmt.Fprintln(p.table, strings.Join(texts, "\t"))
}

// field is a row of a name and a value, left out when there is no value.
func (p *printer) field(name string, value any) {
	if cell(value) != "" {
		p.row(name+":", value)
	}
}

// proseWidth leaves room for a label in a terminal of 80 columns.
const proseWidth = 62

// prose is field for sentences, which it breaks between words. A blank name goes on from the field above.
func (p *printer) prose(name, sentences string) {
	label := " "
	if name != " " {
		label = name + ":"
	}
	for _, line := range breakLines(sentences, proseWidth) {
		p.row(label, line)
		label = " "
	}
}

// paragraph writes indented sentences.
func (p *printer) paragraph(sentences string) {
	const width = 76
	for _, line := range breakLines(sentences, width) {
		p.line("  %s", line)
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

func cell(value any) string {
	switch v := value.(type) {
	case netip.Addr:
		if !v.IsValid() {
			return ""
		}
	case uuid.UUID:
		if v == uuid.Nil {
			return ""
		}
	case *time.Time:
		if v == nil {
			return ""
		}
		return cell(*v)
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.Local().Format(time.DateTime)
	}
	return text.Clean(fmt.Sprint(value), math.MaxInt)
}

// warn writes to stderr.
func warn(cmd *cobra.Command, format string, args ...any) {
	_ = printTo(cmd.ErrOrStderr(), func(p *printer) { p.line(format, args...) })
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// header writes a table's column names, which are separated by commas.
func (p *printer) header(names string) {
	_, _ = fmt.Fprintln(p.table, strings.ReplaceAll(names, ",", "\t"))
}
