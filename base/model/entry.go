package model

// Entry is what Discover offers: a connector that may still need keys and answers.
type Entry struct {
	ID          string     `json:"id"`
	Name        string     `json:"name"`
	Vendor      string     `json:"vendor"`
	Verified    bool       `json:"verified"` // run by its vendor; nobody has reviewed the others
	Category    string     `json:"category"`
	Description string     `json:"description"`
	Keys        []EntryKey `json:"keys"`
	// Server is the block with no answer given: each field stands as its example.
	Server Server   `json:"server"`
	Skills []string `json:"skills,omitempty"`
	Note   string   `json:"note,omitempty"`

	Fields []EntryField `json:"fields,omitempty"`
	OAuth  bool         `json:"oauth,omitempty"` // known to need a sign-in
	// Source is "name@version" for an entry of the official registry.
	Source   string `json:"source,omitempty"`
	Via      string `json:"via,omitempty"` // "remote", or the kind of package
	Site     string `json:"site,omitempty"`
	Unusable string `json:"unusable,omitempty"` // why it cannot be added

	Tags    []string `json:"-"`
	Slots   []Slot   `json:"-"`
	Package string   `json:"-"` // the argument that names a registry entry's package and its version
}

// EntryKey is a secret that an entry asks for.
type EntryKey struct {
	Name        string `json:"name"`
	SignupURL   string `json:"signupUrl,omitempty"`
	Description string `json:"description"`
	Optional    bool   `json:"optional,omitempty"`
}

// EntryField is a question whose answer is no secret, and is saved in the catalog.
type EntryField struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Example     string   `json:"example,omitempty"`
	Default     string   `json:"default,omitempty"`
	Choices     []string `json:"choices,omitempty"`
	Optional    bool     `json:"optional,omitempty"`
	Repeated    bool     `json:"repeated,omitempty"` // takes several values
	Folder      bool     `json:"folder,omitempty"`   // must exist, and is saved as an absolute path
}

// Answers turn an entry into a connector.
type Answers struct {
	ID string // the connector's id
	// Keys maps an entry's key to the key in the vault that stands for it.
	// An optional key that is not here is left out.
	Keys map[string]string
	// Fields holds the values of each field. One that is not here takes its default.
	Fields map[string][]string
}

// Place is a part of a server block that answers can go to.
type Place int

// The places of a Slot.
const (
	InArgs Place = iota
	InEnv
	InHeader
	InURL
	InContainer // InEnv, and passed on with docker's -e
)

// Slot is one argument, variable, header or address of an entry's server.
// It is left out when it refers to an optional key or field that has no answer.
type Slot struct {
	Place Place
	Name  string // the flag, variable or header; empty for a positional argument
	Value []Piece
}

// Piece is a part of a slot's value. One of its members is set.
type Piece struct {
	Text  string
	Field string
	Key   string
	IsID  bool // it stands for the connector's id
}

// Synced is the outcome of a sync with the registry.
type Synced struct {
	Registry string `json:"registry"`
	Servers  int    `json:"servers"`
	Added    int    `json:"added"`
	Updated  int    `json:"updated"`
	Removed  int    `json:"removed"`
}
