package reason

import (
	"regexp"
	"strings"
)

// NextStep is what an operator should do.
type NextStep struct {
	Text     string    `json:"text"`
	Commands []Command `json:"commands" nullable:"false" doc:"Choices, the likeliest first."`
}

// Command is a line for a shell, and when to run it.
type Command struct {
	When string `json:"when,omitempty"`
	Line string `json:"line" doc:"For sh, bash, zsh or fish. A word in angle brackets is one that only the operator knows."`
}

func (s NextStep) String() string {
	text := s.Text
	for _, c := range s.Commands {
		if c.When != "" {
			text += " " + c.When + ":"
		}
		text += " `" + c.Line + "`."
	}
	return strings.TrimSpace(text)
}

// Placeholder is a word of a command that depends on the BMC.
type Placeholder string

// The placeholders that Muster can fill in.
const (
	PlaceholderKey     Placeholder = "<key>"
	PlaceholderSerial  Placeholder = "<serial>"
	PlaceholderURL     Placeholder = "<url>"
	PlaceholderCount   Placeholder = "<count>"
	PlaceholderRollout Placeholder = "<rollout>"
)

// Listing says whether a BMC has an entry, which decides the commands that can work on it.
type Listing int

const (
	Either Listing = iota
	Listed
	Unlisted
)

// Target is what is known of the BMC that a next step is for.
type Target struct {
	Listing Listing
	// Values may hold text from a device, so they are quoted.
	Values map[Placeholder]string
}

// template is a command with placeholders, and the BMCs that it suits.
type template struct {
	Command

	only Listing
}

// run suggests a command for any BMC, listed for a BMC that has an entry, and unlisted for a BMC that has none.
func run(when, line string) template      { return template{Command{when, "muster " + line}, Either} }
func listed(when, line string) template   { return template{Command{when, "muster " + line}, Listed} }
func unlisted(when, line string) template { return template{Command{when, "muster " + line}, Unlisted} }

// The commands that several reasons share.
const (
	yours = "If it is yours, with its password in MUSTER_BMC_PASSWORD"

	refresh     = "endpoints refresh <key>"
	clearError  = "endpoints clear-error <key>"
	forget      = "endpoints delete <key>"
	adopt       = "expected adopt <key> --username <username>"
	setPassword = "expected set <key> --password-stdin"
	setMAC      = "expected set <key> --mac <mac>"
	setIP       = "expected set <key> --ip <address>"
	setDPUs     = "expected set <key> --dpu-serials <serials>"
	addLogin    = "expected add <key> --serial unknown --username <username> --password-stdin"
)

var probeNow = run("Then, to try at once", refresh)

var placeholder = regexp.MustCompile(`<[a-z-]+>`)

// NextStep returns the next step for one BMC.
func (r Reason) NextStep(target Target) NextStep {
	d := definitions[r]
	step := NextStep{d.advice, []Command{}}
	for _, t := range d.commands {
		if t.only != Either && target.Listing != Either && t.only != target.Listing {
			continue
		}
		step.Commands = append(step.Commands, Command{t.When, placeholder.ReplaceAllStringFunc(t.Line, target.fill)})
	}
	return step
}

// fill returns a placeholder's value, or the placeholder itself if only the operator knows the value.
func (t Target) fill(word string) string {
	if value := t.Values[Placeholder(word)]; value != "" {
		return Quote(value)
	}
	return word
}

// filtered matches the commands that take --reason in place of a key.
var filtered = regexp.MustCompile(`^(muster ` +
	`(?:endpoints (?:refresh|clear-error|flash-ended|accept-certificate|delete)` +
	`|machines (?:reprocess|resume|delete))) <key>`)

// NextStepForAll returns the next step for all the BMCs that have the reason.
// It leaves out the commands that take only one BMC.
func (r Reason) NextStepForAll() NextStep {
	d := definitions[r]
	step := NextStep{d.advice, []Command{}}
	for _, t := range d.commands {
		line := filtered.ReplaceAllString(t.Line, "$1 --reason "+string(r))
		if t.only == Either && !placeholder.MatchString(line) {
			step.Commands = append(step.Commands, Command{t.When, line})
		}
	}
	return step
}

var plain = regexp.MustCompile(`^[A-Za-z0-9_.:/-]+$`)

// Quote makes text one word of a command. A backslash goes outside the quotes, where fish and sh agree on it.
func Quote(text string) string {
	if plain.MatchString(text) {
		return text
	}
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(text) + "'"
}
