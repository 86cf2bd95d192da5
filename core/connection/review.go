package connection

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"patchbay/base/model"
	"patchbay/base/names"
	"patchbay/base/plain"
	"patchbay/base/search"
)

const (
	maxNameLength = 32
	// DefaultDays is how long a key lasts unless the person says otherwise.
	DefaultDays = 7
)

// Lifetimes are the numbers of days that a key can last.
func Lifetimes() []int { return []int{1, DefaultDays, 30} }

// LifetimeOf is the number of days that a key was issued for, or else the default.
func LifetimeOf(key model.Connection) int {
	if days := int(key.ExpiresAt.Sub(key.CreatedAt).Round(day) / day); slices.Contains(Lifetimes(), days) {
		return days
	}
	return DefaultDays
}

// Request is what a person asks for. With no writes the key is read only.
type Request struct {
	Name   string
	Days   int
	Writes []string
	// Reads are further queries that the writes need on Masheev.
	Reads []string
	// Replaces is the key whose place this one takes, if any.
	Replaces model.Connection
}

// Review is exactly what a key will be granted, for the person to consent to.
type Review struct {
	Workspace  model.Workspace
	Connection model.Connection
	Days       int
	// Further are the writes beyond Masheev's six, which its server may refuse to put on a key.
	Further []string

	// typedReads are reads on the person's word alone.
	typedReads []string
	replaces   model.Connection
}

// CheckName refuses a name that a connection cannot have. Its length is counted as Masheev's server counts it.
func CheckName(name string) error {
	name = strings.TrimSpace(name)
	if length := len(utf16.Encode([]rune(name))); length == 0 || length > maxNameLength {
		return model.Errorf(model.BadRequest, "a connection's name has 1 to %d characters, and this one has %d", maxNameLength, length)
	}
	if plain.Text(name) != name || strings.Contains(name, "\n") {
		return model.Errorf(model.BadRequest, "a connection's name cannot hold a control character")
	}
	return nil
}

// CheckID refuses a typed id that no Masheev operation could have.
func CheckID(id string) error {
	if id == "" || strings.ContainsFunc(id, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}) {
		return model.Errorf(model.BadRequest, "%q is not the id of an operation", id).WithFix("give one id, such as contacts.update, with no wildcard")
	}
	return nil
}

// Review checks a request against the offer, and adds the reads that go with it.
func (o Offer) Review(request Request) (Review, error) {
	if err := CheckName(request.Name); err != nil {
		return Review{}, err
	}
	if !slices.Contains(Lifetimes(), request.Days) {
		return Review{}, model.Errorf(model.BadRequest, "a key lasts 1, 7 or 30 days, not %d", request.Days)
	}
	review := Review{Workspace: o.Workspace, Days: request.Days, Connection: model.Connection{
		Name: strings.TrimSpace(request.Name), Kind: model.AgentKey, Workspace: o.Workspace.ID, Role: o.Role,
		Mode: model.ReadMode, Writes: names.Distinct(request.Writes),
	}}
	// A key of another workspace replaces nothing: it would inherit the old key's connector, and so its roles.
	if old := request.Replaces.Workspace; old == o.Workspace.ID || old == "" && !o.Workspace.Local() {
		review.replaces = request.Replaces
	}
	grant := &review.Connection
	if err := o.check(grant.Writes, request.Reads); err != nil {
		return Review{}, err
	}
	if len(grant.Writes) > 0 {
		grant.Mode = model.WriteMode
	}
	if o.Workspace.Local() || len(grant.Writes) > 0 {
		grant.Reads = names.Distinct(append(IDs(o.Reads), request.Reads...))
	}
	if !o.Workspace.Local() {
		review.Further = slices.DeleteFunc(slices.Clone(grant.Writes), set(IDs(o.Setup)))
		review.typedReads = slices.DeleteFunc(names.Distinct(request.Reads), set(IDs(slices.Concat(o.Reads, o.OtherReads))))
	} else if len(grant.Reads)+len(grant.Writes) == 0 {
		return Review{}, model.Errorf(model.BadRequest, "the role %s offers no read, so this key would open nothing", o.Role).
			WithFix("select a write, or give the role a connector that has reads")
	}
	return review, nil
}

func (o Offer) check(writes, reads []string) error {
	isRead, isWrite := set(IDs(slices.Concat(o.Reads, o.OtherReads))), set(IDs(slices.Concat(o.Setup, o.More)))
	for _, id := range writes {
		switch {
		case isWrite(id):
		case isRead(id):
			return model.Errorf(model.BadRequest, "%s is a read, not a write", id).WithFix("leave it out of the writes")
		case o.Workspace.Local():
			return o.unknownWrite(id)
		default:
			if err := CheckID(id); err != nil {
				return err
			}
		}
	}
	for _, id := range reads {
		if o.Workspace.Local() || len(writes) == 0 {
			return model.Errorf(model.Usage, "this key gets every read already, so there is none to add")
		}
		if isWrite(id) || slices.Contains(writes, id) {
			return model.Errorf(model.BadRequest, "%s is a write, not a read", id)
		}
		if err := CheckID(id); err != nil {
			return err
		}
	}
	return nil
}

func (o Offer) unknownWrite(id string) error {
	err := model.Errorf(model.NotFound, "the role %s allows no write %q", o.Role, id)
	if near := search.Filter(o.More, id, func(op model.Operation) (string, string) { return op.ID, "" }); len(near) > 0 {
		return err.WithFix("did you mean %s?", near[0].ID)
	}
	return err.WithFix("see what it allows, and what it leaves out and why: patchbay workspace ops --workspace local --role %s", o.Role)
}

// Sharing tells the person who receives the data, and what revoking cannot undo.
func (r Review) Sharing() string {
	const after = " Revoking cannot take back what was delivered."
	if r.Workspace.Local() {
		return "The agent that holds this key, and the provider of its model, receive what these operations return " +
			"and handle it under their own policies. Your connectors' keys are not shared." + after
	}
	return "The agent's provider receives the data that the agent asks for. Your Masheev region stays the same, " +
		"but the provider's own policy says where it processes that data, how long it keeps it and whether it trains on it. " +
		"Read it beside masheev.com/legal/privacy, /dpa and /sub-processors." + after
}

func set(ids []string) func(string) bool {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return func(id string) bool { return members[id] }
}
