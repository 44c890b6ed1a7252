package tune

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/muster/muster/internal/lab/cycle"
)

const (
	dataFile = "runs.jsonl"
	format   = 2
)

// data is a campaign's runs, one to a line. No line is removed, so a plan can be changed back without loss.
type data struct {
	file *os.File
	runs []*Run
}

// openData locks the folder against other campaigns, and loads its runs.
func openData(dir string) (*data, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, dataFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	d := &data{file: file}
	if err := d.load(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return d, nil
}

func (d *data) load() error {
	if err := syscall.Flock(int(d.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return fmt.Errorf("another campaign is writing %s", d.file.Name())
	}
	content, err := io.ReadAll(d.file)
	if err != nil {
		return err
	}
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		r, ended := new(Run), bytes.HasSuffix(line, []byte("\n"))
		switch err := json.Unmarshal(line, r); {
		case err != nil && !ended && bytes.HasPrefix(line, []byte(`{"format"`)):
			// A crash cut the last line short, so that run is made again.
			return d.file.Truncate(int64(len(content) - len(line)))
		case r.Format > format:
			return fmt.Errorf("%s:%d: a later version of Muster wrote this run", d.file.Name(), number)
		case err != nil || r.Format < 1:
			return fmt.Errorf("%s:%d: this is no run of a campaign: fix or remove the line", d.file.Name(), number)
		}
		// The version that wrote format 1 did not space hosts that are in no rack, whatever the setting said.
		const interval = "changes.power_on_interval"
		if r.Format == 1 && r.Fleet.Racks == 0 && r.Settings[interval] != "" {
			r.Settings[interval] = "0s"
		}
		d.runs = append(d.runs, r)
		if !ended {
			_, err = d.file.WriteString("\n")
		}
	}
	return err
}

func (d *data) add(r *Run) error {
	if err := json.NewEncoder(d.file).Encode(r); err != nil { // It writes the line and its end at once.
		return err
	}
	d.runs = append(d.runs, r)
	return d.file.Sync()
}

// runsOf returns the runs that count for a setup, and how many failed. A run that met a shorter limit does not count.
func (d *data) runsOf(s *setup) (runs []*Run, failed int) {
	for _, r := range d.runs {
		switch {
		case !r.matches(s):
		case r.Outcome == Failed:
			failed++
		case r.Outcome == cycle.Finished || r.Limit.Duration >= s.Limit.Duration:
			runs = append(runs, r)
		}
	}
	return runs, failed
}
