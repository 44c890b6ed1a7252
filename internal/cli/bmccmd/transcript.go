package bmccmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/capture/recorder"
	"github.com/muster/muster/internal/operator/qualify"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/redfish"
)

// transcript is qualify --transcript: a line of JSON for each request. The client has removed the secrets that
// it knows; this removes those that a recording would, and the serial numbers.
//
// A serial can show in a path or a name before any reply has named it, so lines are held back during the dry run.
// From the first write on they are written at once, so a run that is killed leaves all that it sent.
type transcript struct {
	file     *os.File
	encoder  *json.Encoder
	redactor *recorder.Redactor
	serials  recorder.Serials
	held     []transcriptLine
	// hasWritten says that a write has left for the BMC.
	hasWritten bool
	err        error
}

// transcriptLine is the first line, a request, or the last line.
type transcriptLine struct {
	Time   time.Time `json:"time"`
	Muster string    `json:"muster,omitempty"`

	// DryRun marks a request that was not sent.
	DryRun      bool           `json:"dry_run,omitempty"`
	Method      string         `json:"method,omitempty"`
	Path        string         `json:"path,omitempty"`
	ContentType string         `json:"content_type,omitempty"`
	Body        map[string]any `json:"body,omitempty"`
	// Upload is the outline of an upload, without the image.
	Upload string `json:"upload,omitempty"`

	Status   int            `json:"status,omitempty"`
	Location string         `json:"location,omitempty"`
	Reply    map[string]any `json:"reply,omitempty"`
	// Withheld says why a reply is left out.
	Withheld string `json:"withheld,omitempty"`
	Error    string `json:"error,omitempty"`

	Result map[string]any `json:"result,omitempty"`
}

func newTranscript(path, version string, opts qualify.Options) (*transcript, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("--transcript: %s exists already: remove it, or name another file", path)
	}
	if err != nil {
		return nil, fmt.Errorf("--transcript: %w", err)
	}
	t := &transcript{file: file, redactor: recorder.NewRedactor(opts.Login, urlSecrets(opts)...)}
	t.encoder = json.NewEncoder(text.Escaping(file))
	t.encoder.SetEscapeHTML(false)
	t.add(transcriptLine{Muster: version})
	return t, nil
}

// urlSecrets returns the logins and queries of the images' URLs, which a BMC may repeat in any form.
func urlSecrets(opts qualify.Options) (secrets []string) {
	urls := []string{opts.Image.URL}
	for _, image := range opts.Config.TargetImages() {
		urls = append(urls, image.URL)
	}
	for _, raw := range urls {
		if u, err := url.Parse(raw); err == nil {
			password, _ := u.User.Password()
			secrets = append(secrets, u.User.String(), password, u.RawQuery)
		}
	}
	return secrets
}

func (t *transcript) add(line transcriptLine) {
	line.Time = time.Now().UTC()
	t.serials.Learn(line.Reply)
	t.serials.Learn(line.Result)
	t.held = append(t.held, line)
	if t.hasWritten {
		t.flush()
	}
}

func (t *transcript) flush() {
	for _, line := range t.held {
		for _, field := range []*string{&line.Path, &line.Upload, &line.Location, &line.Error} {
			*field = t.serials.Text(*field)
		}
		for _, body := range []map[string]any{line.Body, line.Reply, line.Result} {
			t.serials.Hide(body)
		}
		t.err = cmp.Or(t.err, t.encoder.Encode(line))
	}
	t.held = nil
}

func (t *transcript) request(req redfish.Request) transcriptLine {
	line := transcriptLine{Method: req.Method, Path: t.redactor.Text(req.Path), ContentType: req.ContentType}
	if req.ContentType == "application/json" {
		line.Body = t.redactor.Body([]byte(req.Body))
	} else {
		line.Upload = t.redactor.Text(req.Body)
	}
	return line
}

func (t *transcript) rehearsed(req redfish.Request) {
	line := t.request(req)
	line.DryRun = true
	t.add(line)
}

func (t *transcript) exchanged(e redfish.Exchange) {
	line := t.request(e.Request)
	line.Status, line.Location, line.Error = e.Status, t.redactor.Text(e.Location), t.redactor.Text(e.Failure)
	aboutSession := strings.Contains(strings.ToLower(e.Request.Path), "/sessions") && e.Status < http.StatusBadRequest
	switch reply := t.redactor.Body([]byte(e.Body)); {
	case e.Body == "":
	case aboutSession:
		line.Withheld = "it describes a session, whose id some BMCs take for its token"
	case reply == nil:
		line.Withheld = "it is too long or no JSON, so it cannot be searched for secrets"
	default:
		line.Reply = reply
	}
	t.hasWritten = t.hasWritten || qualify.IsWrite(e.Request)
	t.add(line)
}

// finish adds how the run ended, and returns any failure to write the file.
func (t *transcript) finish(result *qualify.Result, runErr error) error {
	var line transcriptLine
	if runErr != nil {
		line.Error = t.redactor.Text(runErr.Error())
	} else {
		encoded, _ := json.Marshal(result) // it holds only plain values
		line.Result = t.redactor.Body(encoded)
	}
	t.add(line)
	t.flush()
	if err := cmp.Or(t.err, t.file.Close()); err != nil {
		return fmt.Errorf("--transcript: %w", err)
	}
	return nil
}
