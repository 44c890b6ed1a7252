package bmccmd

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/internal/util/text"
)

func describeQualification(p *kit.Printer, r *qualify.Result, write bool) {
	if bmc := r.Report; bmc != nil {
		p.Field("Kind", bmc.Kind)
		p.Field("Vendor", bmc.Vendor)
		p.Field("Model", bmc.Model)
		p.Field("Serial", bmc.Identity())
		p.Field("BMC firmware", bmc.BMCFirmware)
		p.Field("Power", bmc.Power)
		p.Field("Driver", r.Driver)
		for _, warning := range bmc.Warnings {
			p.Field("Warning", warning)
		}
		p.Line("")
	}
	p.Line("WHAT EACH CHANGE WOULD SEND")
	describeChanges(p, r.Changes)
	if len(r.Trials) > 0 {
		p.Line("")
		p.Line("TRIALS")
	}
	for _, t := range r.Trials {
		describeTrial(p, t)
	}
	if r.Flash != nil {
		describeFlash(p, r.Flash)
	}
	p.Line("")
	p.Line("%s", summary(r, write))
}

// describeChanges gathers the changes that do not apply to the device in one line.
func describeChanges(p *kit.Printer, changes []qualify.Change) {
	var never []string
	for _, c := range changes {
		if c.Support == qualify.NotApplicable {
			never = append(never, c.Name())
			continue
		}
		p.Line("")
		if c.Support == qualify.Available {
			p.Line("%s", c.Name())
		} else {
			p.Line("%s: %s", c.Name(), c.Support)
		}
		for _, req := range c.Requests {
			describeRequest(p, "", req, "")
		}
		p.Paragraph(sentence(c.Reason))
		for _, note := range c.Notes {
			p.Paragraph(note)
		}
	}
	if len(never) > 0 {
		p.Line("")
		p.Line("never sent to this kind of device")
		p.Paragraph(strings.Join(never, ", "))
	}
}

// sentence gives a clause its capital and its full stop.
func sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(clause[size:], ".") + "."
}

// describeRequest does not wrap a body, so that it can be copied.
func describeRequest(p *kit.Printer, prefix string, req qualify.Request, suffix string) {
	if mediaType, _, _ := strings.Cut(req.ContentType, ";"); mediaType != "" && mediaType != "application/json" {
		suffix = " (" + mediaType + ")" + suffix
	}
	p.Line("  %s%s %s%s", prefix, req.Method, req.Path, suffix)
	for line := range strings.Lines(req.Body) {
		if line = strings.TrimSpace(line); line != "" {
			p.Line("    %s", line)
		}
	}
}

func describeSent(p *kit.Printer, prefix string, writes []qualify.Sent) {
	for _, s := range writes {
		reply := "no reply"
		if s.Status != 0 {
			reply = fmt.Sprintf("%d %s", s.Status, http.StatusText(s.Status))
		}
		describeRequest(p, prefix, s.Request, " -> "+reply)
	}
}

func describeTrial(p *kit.Printer, t qualify.Trial) {
	p.Line("")
	p.Line("%s: %s", t.Kind, t.Outcome)
	p.Paragraph(sentence(t.Detail))
	describeSent(p, "", t.Sent)
	describeSent(p, "undo: ", t.Undo)
	for _, left := range t.LeftChanged {
		p.Line("  LEFT CHANGED: %s", left)
	}
}

func describeFlash(p *kit.Printer, f *qualify.Flash) {
	p.Line("")
	p.Line("FLASH")
	p.Line("")
	p.Line("%s with %s: %s", f.Component, f.Image, f.Outcome)
	p.Paragraph(sentence(f.Detail))
	describeSent(p, "", f.Sent)
	p.Field("  Task", f.Task)
	p.Prose("  Before", qualify.Versions(f.Before))
	if f.Outcome != qualify.FlashRefused {
		p.Prose("  After", cmp.Or(qualify.Versions(f.After), "not known"))
	}
	p.Prose("  Not written", strings.Join(f.Unwritten, ", "))
	p.Prose("  Next", f.Next)
}

func summary(r *qualify.Result, write bool) string {
	if !write {
		return fmt.Sprintf("Writes sent: %d. Whether the BMC accepts these requests is not known; --write tries some.",
			r.WritesSent)
	}
	count := map[qualify.TrialOutcome]int{}
	left := "No trial left anything changed."
	for _, t := range r.Trials {
		count[t.Outcome]++
		if len(t.LeftChanged) > 0 {
			left = "THE BMC WAS LEFT CHANGED."
		}
	}
	all := fmt.Sprintf("Writes sent: %d. %s passed, %d failed, %d skipped. %s", r.WritesSent,
		text.Count(count[qualify.Passed], "trial"), count[qualify.Failed], count[qualify.Skipped], left)
	if count[qualify.Skipped] > 0 {
		all += " A skipped trial proves nothing."
	}
	if r.Flash != nil {
		all += fmt.Sprintf(" The flash of %s: %s.", r.Flash.Component, r.Flash.Outcome)
	}
	return all
}
