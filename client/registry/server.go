package registry

// Server is the part of a server.json that patchbay uses. All of it is untrusted text.
type Server struct {
	Name        string `json:"name"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Version     string `json:"version"`
	WebsiteURL  string `json:"websiteUrl,omitempty"`
	Repository  struct {
		URL string `json:"url,omitempty"`
	} `json:"repository,omitzero"`
	Remotes  []Transport `json:"remotes,omitempty"`
	Packages []Package   `json:"packages,omitempty"`
}

// Transport is how a remote server, or a started package, is reached.
type Transport struct {
	Type      string           `json:"type"`
	URL       string           `json:"url,omitempty"`
	Headers   []Input          `json:"headers,omitempty"`
	Variables map[string]Input `json:"variables,omitempty"`
}

// Package is a server that runs on the user's machine.
type Package struct {
	RegistryType     string    `json:"registryType"`
	RegistryBaseURL  string    `json:"registryBaseUrl,omitempty"`
	Identifier       string    `json:"identifier"`
	Version          string    `json:"version,omitempty"`
	Transport        Transport `json:"transport"`
	RuntimeArguments []Input   `json:"runtimeArguments,omitempty"`
	PackageArguments []Input   `json:"packageArguments,omitempty"`
	Environment      []Input   `json:"environmentVariables,omitempty"`
}

// Input is an argument, a variable or a header: a fixed value, or a question for the user.
type Input struct {
	Type        string           `json:"type,omitempty"` // of an argument: positional or named
	Name        string           `json:"name,omitempty"`
	Description string           `json:"description,omitempty"`
	Value       string           `json:"value,omitempty"`
	ValueHint   string           `json:"valueHint,omitempty"`
	Default     string           `json:"default,omitempty"`
	Placeholder string           `json:"placeholder,omitempty"`
	Format      string           `json:"format,omitempty"`
	Choices     []string         `json:"choices,omitempty"`
	IsRequired  bool             `json:"isRequired,omitempty"`
	IsSecret    bool             `json:"isSecret,omitempty"`
	IsRepeated  bool             `json:"isRepeated,omitempty"`
	Variables   map[string]Input `json:"variables,omitempty"`
}

// Release is one version of a server, with what the registry says about it.
type Release struct {
	Server        Server `json:"server"`
	Status        string `json:"status,omitempty"` // active, deprecated or deleted
	StatusMessage string `json:"statusMessage,omitempty"`
	Superseded    bool   `json:"-"` // a later version exists
	// Fault says why the server.json could not be read whole.
	Fault string `json:"fault,omitempty"`
}

// The statuses of a release that is not active.
const (
	Deprecated = "deprecated"
	Deleted    = "deleted"
)
