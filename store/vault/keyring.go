package vault

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/store/vault/nobus"
)

const (
	// answerWait is how long the keyring may take to show that it is there.
	answerWait = 8 * time.Second
	// dialogWait is how long the work may take after that: a person may be answering an unlock dialog.
	dialogWait = time.Minute
)

var (
	errNoKeyring = errors.New("no OS keyring is reachable")
	errLocked    = errors.New("the OS keyring is locked")
)

// osKeyring does its work in a short-lived copy of this binary, which gives
// every call the deadline that the library lacks.
type osKeyring struct {
	prefix                 string
	answerWait, dialogWait time.Duration
}

func newOSKeyring(homeID string) *osKeyring {
	return &osKeyring{prefix: path.Join("patchbay", homeID) + "/", answerWait: answerWait, dialogWait: dialogWait}
}

func (k *osKeyring) open(ctx context.Context) error {
	_, err := k.trip(ctx, request{})
	return err
}

func (k *osKeyring) get(ctx context.Context, names []string) (map[string]string, error) {
	rep, err := k.trip(ctx, request{Get: names})
	return rep.Values, err
}

func (k *osKeyring) names(ctx context.Context) ([]string, error) {
	rep, err := k.trip(ctx, request{List: true})
	var names []string
	for _, key := range rep.Keys {
		if name, ours := strings.CutPrefix(key, k.prefix); ours && !inOtherHome(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// inOtherHome is needed because the usual home's prefix begins every other home's.
func inOtherHome(name string) bool {
	id, _, nested := strings.Cut(name, "/")
	_, err := hex.DecodeString(id)
	return nested && err == nil
}

func (k *osKeyring) put(ctx context.Context, values map[string]string) error {
	_, err := k.trip(ctx, request{Put: values})
	return err
}

func (k *osKeyring) trip(ctx context.Context, req request) (reply, error) {
	req.Prefix = k.prefix
	rep, err := k.ask(ctx, req)
	switch {
	case ctx.Err() != nil && err != nil:
		return rep, ctx.Err()
	case errors.Is(err, errNoKeyring) || rep.Absent:
		return rep, model.Errorf(model.VaultFailed, "%w, and this home's vault is there", errNoKeyring).WithFix(reachFix + orFileFix)
	case rep.Locked:
		return rep, model.Errorf(model.VaultFailed, "%w", errLocked).WithFix(unlockFix + orFileFix)
	case rep.Failure != "":
		err = errors.New(rep.Failure)
	}
	if err != nil {
		return rep, model.Errorf(model.VaultFailed, "the OS keyring failed: %w", err).WithFix("unlock or restart it, and try again" + orFileFix)
	}
	return rep, nil
}

const orFileFix = " (" + KindVariable + "=file uses a separate, encrypted file instead)"

func ownBinary() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // still there after an upgrade has removed the file
	}
	return os.Executable()
}

// ask runs the child. Secrets cross only on its stdin and stdout.
func (k *osKeyring) ask(ctx context.Context, req request) (rep reply, err error) {
	env, err := keyringEnv()
	if err != nil {
		return rep, err
	}
	self, err := ownBinary()
	if err != nil {
		return rep, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env = os.Args[:1], append(env, nobus.Child+"=1")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return rep, err
	}
	defer func() {
		stop(nil)
		_ = cmd.Wait()
	}()
	go func() { _ = json.NewEncoder(stdin).Encode(req) }()

	replies := json.NewDecoder(stdout)
	for wait := k.answerWait; ; wait = k.dialogWait {
		timer := time.AfterFunc(wait, func() { stop(errors.New("it did not answer within " + wait.String())) })
		rep = reply{}
		err := replies.Decode(&rep)
		timer.Stop()
		if ctx.Err() != nil && err != nil {
			return rep, context.Cause(ctx)
		}
		if err != nil || !rep.Working {
			return rep, err
		}
	}
}
