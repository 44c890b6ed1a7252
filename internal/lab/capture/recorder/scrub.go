package recorder

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

const redacted = "REDACTED"

// distinctive is the length from which a password is unlikely to be part of other text by chance.
const distinctive = 8

var (
	// secretKey matches too much rather than too little: only text is redacted, and a probe reads none of it.
	secretKey = regexp.MustCompile(`(?i)passw|pwd|passphrase|passcode|secret|token|communit|credential|` +
		`cookie|authorization|bearer|session_?id|private|keytab|psk|hash|salt\b|seed|` +
		`licen[sc]e_?(string|key|text)|certificate_?string|csr_?string|` +
		`key_?(s|\d+|string|data|value|text|material|id)?$|(ssh|ipmi|kg|api|auth|encryption)_?key|` +
		`httpheaders|(^|[^y])pass[_\d]*$|(^|[._])(pin|pw)$|(?-i:[a-z](PIN|Pin|PW|Pw)$)`)
	// secretNumber is narrower, since lengths, counts and time-outs of secrets are numbers too.
	secretNumber = regexp.MustCompile(`(?i)(password|passcode|pwd|secret|token|(^|[._])pin|session_?id)$|` +
		`(?-i:[a-z](PIN|Pin)$)`)
	// structural keys hold no secret, even within an object that does.
	structural = regexp.MustCompile(`@odata\.|@Redfish\.|^target$|^#`)

	// secretParts are redacted from any text. The groups stay.
	secretParts = []*regexp.Regexp{
		regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY.*?(?:-----END [A-Z0-9 ]*-----|$)`),
		regexp.MustCompile(`(://)[^/\s]*(@)`),
		regexp.MustCompile(`(?i)((?:passw\w*|pwd|secret|token|community|key|sig|signature|credential|session\w*)=)[^&\s]+`),
		regexp.MustCompile(`(?i)((?:authorization|x-auth-token|cookie):\s*)[^\r\n]+`),
		regexp.MustCompile(`(Bearer )[\w.~+/=-]{8,}`),
	}
	// sessionPath holds a session's id, which some BMCs take for its token.
	sessionPath = regexp.MustCompile(`(?i)(Sessions/)[^/?#\s]+`)
)

// scrubber redacts secrets by their keys, by their form, and by being the recording's own login.
type scrubber struct {
	password string
	own      *strings.Replacer
	count    int
	// verdicts saves matching the same keys in every resource.
	verdicts map[string]bool
}

func (s *scrubber) suggestsSecret(key string) bool {
	verdict, known := s.verdicts[key]
	if !known {
		verdict = secretKey.MatchString(key)
		s.verdicts[key] = verdict
	}
	return verdict
}

func newScrubber(login inventory.Login) *scrubber {
	password := string(login.Password)
	pairs := []string{base64.StdEncoding.EncodeToString([]byte(login.Username + ":" + password)), redacted}
	if len(password) >= distinctive {
		pairs = append(pairs, password, redacted)
	}
	s := &scrubber{own: strings.NewReplacer(pairs...), verdicts: map[string]bool{}}
	// To redact "root" as a user's name would only show that it is the password too.
	if password != login.Username {
		s.password = password
	}
	return s
}

func (s *scrubber) object(o object, secret bool) {
	// A setting may come as a name and a value.
	named := false
	for _, key := range []string{"Name", "AttributeName", "Key", "Id"} {
		name, _ := o[key].(string)
		named = named || s.suggestsSecret(strings.ReplaceAll(name, " ", ""))
	}
	for key, value := range o {
		isValue := named && strings.HasSuffix(strings.ToLower(key), "value")
		isSecret := (secret || isValue || s.suggestsSecret(key)) && !structural.MatchString(key)
		if _, number := value.(json.Number); number && isSecret && (isValue || secretNumber.MatchString(key)) {
			o[key] = json.Number("0")
			s.count++
		} else {
			o[key] = s.value(value, isSecret)
		}
	}
}

func (s *scrubber) value(value any, secret bool) any {
	switch v := value.(type) {
	case object:
		s.object(v, secret)
	case []any:
		for i := range v {
			v[i] = s.value(v[i], secret)
		}
	case string:
		clean := s.text(v, secret)
		if clean != v {
			s.count++
		}
		return clean
	}
	return value
}

func (s *scrubber) text(text string, secret bool) string {
	switch {
	case text == "":
		return ""
	case secret || text == s.password:
		return redacted
	case strings.HasPrefix(text, "{"):
		// JSON within a string, as in a task's payload.
		var inner object
		if json.Unmarshal([]byte(text), &inner) == nil {
			before := s.count
			s.object(inner, false)
			if s.count > before {
				s.count = before // the caller counts the whole string once
				return redacted
			}
		}
	}
	text = s.own.Replace(text)
	if strings.Contains(strings.ToLower(text), "sessions/") {
		text = sessionPath.ReplaceAllString(text, "${1}"+redacted)
	}
	if !strings.ContainsAny(text, " :=") { // each of secretParts needs one of these
		return text
	}
	for _, part := range secretParts {
		text = part.ReplaceAllString(text, "${1}"+redacted+"${2}")
	}
	return text
}
