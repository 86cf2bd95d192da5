// Package higgsfield calls Higgsfield's API and its command-line program.
package higgsfield

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
)

const (
	usualBase   = "https://api.higgsfield.ai"
	callTimeout = 30 * time.Second
	// BriefTimeout bounds the key check and a cancel on the way out.
	BriefTimeout = 10 * time.Second
	noSuchID     = "00000000-0000-0000-0000-000000000000"
)

var patterns = sync.OnceValue(func() (p struct{ id, modelPath, signedURL *regexp.Regexp }) {
	p.id = regexp.MustCompile(`^[\w-]{1,100}$`)
	p.modelPath = regexp.MustCompile(`^[a-z0-9][\w.-]*(/[a-z0-9][\w.-]*)+$`)
	p.signedURL = regexp.MustCompile(`(?i)https?:(\\?/){2}[^\s"'<>?]*\?[^\s"'<>]*`)
	return p
})

// Base is the API's address. An override that the key must not go to is ignored, with a warning.
func Base() (address, warning string) {
	address, err := web.ServiceURL("PATCHBAY_HIGGSFIELD_API_BASE", usualBase)
	if err != nil {
		return usualBase, err.Error() + ": it is ignored"
	}
	return address, ""
}

// API is Higgsfield's developer API. No method repeats a call, and no error holds the key or a signed URL.
type API struct {
	Base string
	Key  string // id:secret
}

// Job is the state of one generation request.
type Job struct {
	RequestID string   `json:"request_id"`
	Status    string   `json:"status"`
	Images    []string `json:"images"`
	Video     string   `json:"video,omitempty"`
	Audio     []string `json:"audio"`
	Error     string   `json:"error,omitempty"`
}

// Final reports whether the status will not change again.
func (j Job) Final() bool {
	return slices.Contains([]string{"completed", "failed", "nsfw", "canceled"}, j.Status)
}

// Refusal is an answer that is not 2xx.
type Refusal struct {
	Status int
	Text   string
}

func (r *Refusal) Error() string { return r.Cut(400) }

// Cut gives the status and the first limit characters of the text.
func (r *Refusal) Cut(limit int) string {
	return fmt.Sprintf("HTTP %d: %s", r.Status, plain.Brief(r.Text, limit+1)) // one more for the ellipsis
}

// StatusOf is the HTTP status behind err, or 0 when there was no usable answer.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status
	}
	return 0
}

// ModelPath cleans a model's path, and refuses anything else that the key could reach.
func (a API) ModelPath(path string) (string, error) {
	path = strings.TrimSpace(path)
	for _, base := range []string{a.Base, usualBase, "https://platform.higgsfield.ai"} {
		path = strings.TrimPrefix(path, base+"/")
	}
	path = strings.Trim(path, "/")
	first, _, _ := strings.Cut(strings.ToLower(path), "/")
	if !patterns().modelPath.MatchString(path) || strings.Contains(path, "..") || first == "requests" || first == "files" {
		return "", model.Errorf(model.BadRequest, "model_path must look like vendor/model[/…], and never requests/… or files/…").
			WithFix("use a path such as higgsfield-ai/soul/standard; https://docs.higgsfield.ai/docs/llms.txt lists the models")
	}
	return path, nil
}

// CheckID refuses a request id that could change the path it goes into.
func CheckID(id string) error {
	if !patterns().id.MatchString(id) {
		return model.Errorf(model.BadRequest, "request_id must be 1 to 100 letters, digits, - or _")
	}
	return nil
}

// Submit starts a paid job. modelPath comes from ModelPath.
func (a API) Submit(ctx context.Context, modelPath string, input json.RawMessage) (Job, error) {
	body, err := a.call(ctx, http.MethodPost, modelPath, input)
	if err != nil {
		return Job{}, err
	}
	id := gjson.GetBytes(body, "request_id").Str
	if CheckID(id) != nil {
		return Job{}, errors.New("the answer holds no request id")
	}
	job := a.job(id, body)
	job.Status = cmp.Or(job.Status, "queued")
	return job, nil
}

// Status reads a job. id has passed CheckID.
func (a API) Status(ctx context.Context, id string) (Job, error) {
	body, err := a.call(ctx, http.MethodGet, "requests/"+id+"/status", nil)
	if err != nil {
		return Job{}, err
	}
	job := a.job(id, body)
	if job.Status == "" || !gjson.ValidBytes(body) {
		return Job{}, errors.New("the answer holds no status")
	}
	return job, nil
}

// Cancel stops a job that is still queued. id has passed CheckID.
func (a API) Cancel(ctx context.Context, id string) error {
	_, err := a.call(ctx, http.MethodPost, "requests/"+id+"/cancel", nil)
	return err
}

// ProbeKey asks for a job that cannot exist, which is free, and returns the status:
// 404 for a good key, 401 for a bad one, 0 for no answer.
func (a API) ProbeKey(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, BriefTimeout)
	defer cancel()
	_, err := a.Status(ctx, noSuchID)
	return StatusOf(err)
}

func (a API) job(id string, body []byte) Job {
	urls := func(paths ...string) []string {
		found := []string{}
		for _, path := range paths {
			for _, item := range gjson.GetBytes(body, path).Array() {
				if item.Str != "" && !slices.Contains(found, item.Str) {
					found = append(found, item.Str)
				}
			}
		}
		return found
	}
	return Job{
		RequestID: id,
		Status:    gjson.GetBytes(body, "status").Str,
		Images:    urls("images.#.url"),
		Video:     gjson.GetBytes(body, "video.url").Str,
		Audio:     urls("audio.url", "audios.#.url"),
		Error:     a.scrub(gjson.GetBytes(body, "error").String()),
	}
}

func (a API) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	reply, err := web.Request{Method: method, URL: a.Base + "/" + path, Authorization: "Key " + a.Key, Body: body}.Exchange(ctx, callTimeout)
	switch {
	case err != nil:
		return nil, fmt.Errorf("no answer: %s", a.scrub(err.Error()))
	case !reply.OK():
		return nil, &Refusal{reply.Status, a.scrub(reply.Problem())}
	}
	return reply.Body, nil
}

func (a API) scrub(text string) string {
	_, secret, _ := strings.Cut(a.Key, ":")
	for _, value := range []string{a.Key, secret} {
		if value != "" {
			text = strings.ReplaceAll(text, value, redacted)
		}
	}
	return HideSignedURLs(text)
}

const redacted = "[redacted]"

// HideSignedURLs replaces every URL that has a query, since that is where a signature goes.
func HideSignedURLs(text string) string {
	return patterns().signedURL.ReplaceAllString(text, redacted)
}
