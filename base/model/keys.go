package model

// Secret is a key's value, and where it came from.
type Secret struct {
	Name      string
	Value     string
	FromVault bool
}

// KeySource says where a key that is set comes from.
type KeySource string

// The sources of a key. The vault wins over the environment.
const (
	FromVault KeySource = "vault"
	FromEnv   KeySource = "env"
)

// Key is a row of the list of keys. It never holds the value.
type Key struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Set         bool      `json:"set"`
	Source      KeySource `json:"source,omitempty"`
	Masked      string    `json:"masked,omitempty"`
	// Locked marks a key that is in a vault which could not be opened just now.
	Locked bool `json:"locked,omitempty"`
}

// VaultKind is where the vault keeps its secrets.
type VaultKind string

// The kinds of vault, as PATCHBAY_VAULT names them.
const (
	KeyringVault VaultKind = "keyring"
	FileVault    VaultKind = "file"
)

// VaultInfo describes the vault without opening it.
type VaultInfo struct {
	Kind  VaultKind `json:"kind,omitempty"` // empty until the first secret is saved
	Place string    `json:"place"`          // for people: "the OS keyring", or the file
}

// KeySaved is the answer to setting a key.
type KeySaved struct {
	Name string `json:"name"`
	Set  bool   `json:"set"`
}

// KeyRemoved is the answer to unsetting a key. Removed is false if it was not there.
type KeyRemoved struct {
	Name    string `json:"name"`
	Removed bool   `json:"removed"`
}
