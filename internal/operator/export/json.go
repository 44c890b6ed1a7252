package export

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
)

// WriteHandoff encodes h with a line for each machine, and never holds all of the text.
func WriteHandoff(w io.Writer, h *client.Handoff) error {
	rest := *h
	rest.Items, rest.LeftOut = []client.Asset{}, append([]client.Omission{}, h.LeftOut...)
	frame, err := json.Marshal(rest)
	if err != nil {
		return err
	}
	before, after, _ := bytes.Cut(frame, []byte("[]")) // items comes first
	return writeList(w, before, slices.Values(h.Items), after)
}

// WriteAcceptance encodes a with the given items in place of its own, and never holds all of the text.
// After an error the text is cut short, so that no reader takes it for the whole site.
func WriteAcceptance(w io.Writer, a client.Acceptance, items iter.Seq2[client.Assessment, error]) error {
	a.Items = []client.Assessment{}
	frame, err := json.Marshal(a)
	if err != nil {
		return err
	}
	before, after, _ := bytes.Cut(frame, []byte("[]")) // items comes first
	return writeFallibleList(w, before, items, after)
}

// Infallible presents items that are in memory as a list that could fail.
func Infallible[T any](items iter.Seq[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func writeList[T any](w io.Writer, before []byte, items iter.Seq[T], after []byte) error {
	return writeFallibleList(w, before, Infallible(items), after)
}

func writeFallibleList[T any](w io.Writer, before []byte, items iter.Seq2[T, error], after []byte) error {
	out := bufio.NewWriterSize(w, 64<<10)
	escaped := text.Escaping(out)
	put(out, string(before), "[")
	separator := "\n"
	for item, err := range items {
		if err != nil {
			return err
		}
		line, err := json.Marshal(item)
		if err != nil {
			return err
		}
		put(out, separator)
		if _, err := escaped.Write(line); err != nil {
			return err
		}
		separator = ",\n"
	}
	put(out, "\n]")
	_, _ = escaped.Write(append(after, '\n')) // Flush has the error
	return out.Flush()
}

func writeJSON(w *bufio.Writer, value any) error {
	encoder := json.NewEncoder(text.Escaping(w))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// put leaves any error to Flush.
func put(w *bufio.Writer, parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part)
	}
}
