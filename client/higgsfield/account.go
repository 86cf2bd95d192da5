package higgsfield

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/proc"
	"patchbay/base/web"
)

const (
	program      = "higgsfield"
	probeTimeout = 5 * time.Second
	loginTimeout = 10 * time.Minute
	// InstallCommand installs the program. It is shown, never run.
	InstallCommand = "npm install -g @higgsfield/cli"
)

// Version is the installed program's version.
func Version(ctx context.Context) (string, error) {
	out, err := probe(ctx, "version")
	if words := strings.Fields(out); err == nil && len(words) > 1 {
		return strings.TrimPrefix(words[1], "v"), nil
	}
	return "", err
}

// Account is who is logged in to the program. Its error is the program's own.
func Account(ctx context.Context) (model.HiggsfieldAccount, error) {
	out, err := probe(ctx, "account", "status", "--json")
	if err != nil {
		return model.HiggsfieldAccount{}, err
	}
	status := gjson.Parse(out[max(strings.Index(out, "{"), 0):])
	if status.Get("email").Str == "" {
		return model.HiggsfieldAccount{}, errors.New("not signed in")
	}
	return model.HiggsfieldAccount{
		Email: status.Get("email").Str, Plan: status.Get("subscription_plan_type").Str, Credits: status.Get("credits").Float(),
	}, nil
}

// ProbeMCP opens the MCP server with the program's token.
func ProbeMCP(ctx context.Context) model.Reach {
	out, err := probe(ctx, "auth", "token")
	token := strings.TrimSpace(out[strings.LastIndex(out, "\n")+1:])
	if err != nil || token == "" {
		return model.ReachUnauthorized
	}
	address, err := web.ServiceURL("PATCHBAY_HIGGSFIELD_MCP_URL", "https://mcp.higgsfield.ai/mcp")
	if err != nil {
		return model.ReachUnreachable
	}
	ctx, cancel := context.WithTimeout(ctx, BriefTimeout)
	defer cancel()
	// The answer may be a stream that stays open, so only the status is read.
	response, err := web.Request{
		Method: http.MethodPost, URL: address, Authorization: "Bearer " + token,
		Header: map[string]string{"Accept": "application/json, text/event-stream"},
		Body: []byte(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
			`"clientInfo":{"name":"patchbay","version":` + string(model.JSON(model.Version)) + `}}}`),
	}.Send(ctx)
	if err != nil {
		return model.ReachUnreachable
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 2:
		return model.ReachOK
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return model.ReachUnauthorized
	}
	return model.ReachUnreachable
}

func probe(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	stdout, stderr, err := proc.Output(ctx, proc.Spec{Command: program, Args: args, Env: proc.MinimalEnv()})
	switch {
	case err == nil:
		return strings.TrimSpace(string(stdout)), nil
	case model.Is(err, model.NoCLI):
		return "", err
	case ctx.Err() != nil:
		return "", errors.New("higgsfield did not answer in time")
	}
	return "", failure(string(stderr)+"\n"+string(stdout), err)
}

// failure picks the "Error:" line out of the program's output.
func failure(output string, exit error) error {
	_, after, _ := strings.Cut(output, "Error:")
	line, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(after, output)), "\n")
	return errors.New(cmp.Or(plain.Brief(HideSignedURLs(line), 200), proc.ExitText(exit)))
}

// Login runs the program's own login, which opens a browser, until that ends. onLine gets
// each line that it prints, one at a time.
func Login(ctx context.Context, onLine func(string)) error {
	env := proc.MinimalEnv()
	path := env["PATH"]
	maps.Copy(env, proc.ServerEnv()) // a browser needs the display
	env.Set("PATH", path)
	login, err := proc.Start(proc.Spec{Command: program, Args: []string{"auth", "login"}, Env: env, SpareChildren: true})
	if model.Is(err, model.NoCLI) {
		return model.Errorf(model.NoCLI, "the Higgsfield CLI is not installed").WithFix("run: %s", InstallCommand)
	}
	if err != nil {
		return err
	}
	defer login.Stop()
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, login.Stop)()

	var (
		streams sync.WaitGroup
		turn    sync.Mutex
		output  strings.Builder
	)
	for _, stream := range []io.ReadCloser{login.Stdout, login.Stderr} {
		streams.Go(func() {
			defer stream.Close()
			for lines := bufio.NewScanner(io.LimitReader(stream, 1<<20)); lines.Scan(); {
				turn.Lock()
				output.WriteString(lines.Text() + "\n")
				onLine(plain.Text(lines.Text()))
				turn.Unlock()
			}
		})
	}
	streams.Wait()
	if err := login.Wait(); err != nil {
		return model.Errorf(model.Unauthorized, "could not sign in to Higgsfield: %w", cmp.Or(ctx.Err(), failure(output.String(), err)))
	}
	return nil
}
