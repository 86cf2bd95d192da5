package connection

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/socket"
	"patchbay/core/workspace"
	"patchbay/store/clients"
)

const (
	localKeyVariable = "PATCHBAY_AGENT_KEY"
	loopback         = "127.0.0.1"
)

// Configuration sets an agent client up for a key. It names a variable, and never holds the key.
type Configuration struct {
	Client   string   `json:"client"`
	File     string   `json:"file"`
	Text     string   `json:"text"`
	Variable string   `json:"variable,omitempty"`
	Steps    []string `json:"steps"` // what else the person has to do
}

// ConfigurationClients are the agent clients that Masheev's guide covers.
func ConfigurationClients() []string { return []string{"claude-code", "codex", "openclaw"} }

// Configuration writes an agent client's entry for an agent key, over stdio or else HTTP.
func (c *Connections) Configuration(key model.Connection, clientID string, stdio bool) (Configuration, error) {
	if key.Kind != model.AgentKey {
		return Configuration{}, model.Errorf(model.BadRequest, "an OAuth connection has no key to give to an agent client").
			WithFix("make a connector of a link with `patchbay connections connector`, or let the client link by itself")
	}
	client, err := clients.Find(clientID)
	if err != nil {
		return Configuration{}, err
	}
	config := Configuration{Client: client.Name, File: home.Short(client.UserFile())}
	name, build := "masheev", c.masheevEntry
	if key.Workspace == model.LocalWorkspace {
		name, build = "patchbay", c.localEntry
	}
	entry, err := build(key, stdio, &config)
	if err != nil {
		return Configuration{}, err
	}
	if config.Variable != "" {
		config.Steps = append(config.Steps, "Set "+config.Variable+" to the key, privately, where "+client.Name+" starts.")
		if key.SavedAs != "" {
			config.Steps = append(config.Steps, "If only the vault has the key, choose stdio.")
		}
	}
	config.Text, err = client.Snippet(name, entry)
	return config, err
}

// reference is a connection's name, which outlasts a replacement, or its id if a client could take the name for a variable.
func reference(key model.Connection) string {
	if strings.Contains(key.Name, "$") {
		return key.ID
	}
	return key.Name
}

func (c *Connections) localEntry(key model.Connection, stdio bool, config *Configuration) (clients.Entry, error) {
	orgFlag := c.org.Flag()
	if stdio {
		config.Steps = []string{"This needs no key and no daemon: patchbay holds itself to the grant, until it expires or is revoked."}
		return clients.Self(append([]string{"serve", "--connection", reference(key)}, orgFlag...)...)
	}
	config.Variable = localKeyVariable
	switch running, folder := c.runningDaemon(); {
	case folder == "":
	case folder != c.folder():
		config.Steps = []string{"Stop the daemon that is running: it serves the org " + home.Short(folder) + ", and refuses this key."}
	case running == nil:
		config.Steps = []string{"Stop the daemon that is running: it has no TCP address."}
	default:
		config.Steps = []string{"Keep the daemon running at " + running.String() + "."}
		return daemonEntry(running.Scheme, running.Hostname(), running.Port()), nil
	}
	settings, err := c.org.Settings()
	listen, scheme := settings.Listen, "http"
	if listen.TLSCert != "" {
		scheme = "https"
	}
	const usualPort = 7433
	host, port := cmp.Or(listen.Host, loopback), strconv.Itoa(cmp.Or(listen.Port, usualPort))
	daemon := append([]string{"patchbay", "daemon"}, orgFlag...)
	if !listen.Enabled || listen.Port == 0 {
		daemon = append(daemon, "--listen", net.JoinHostPort(host, port))
	}
	config.Steps = append(config.Steps, "Keep the daemon running: "+plain.ShellWords(daemon...))
	return daemonEntry(scheme, host, port), err
}

func daemonEntry(scheme, host, port string) clients.Entry {
	if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
		host = loopback
	}
	return clients.Entry{URL: scheme + "://" + net.JoinHostPort(host, port) + workspace.MCPPath, BearerVar: localKeyVariable}
}

// runningDaemon is where this home's daemon listens on TCP, if it does, and the org that it serves.
// A killed one leaves its files, so its socket must answer.
func (c *Connections) runningDaemon() (address *url.URL, folder string) {
	conn, err := socket.Dial(c.org.Home.State, home.DaemonSocket)
	if err != nil {
		return nil, ""
	}
	defer conn.Close()
	text, _ := os.ReadFile(filepath.Join(c.org.Home.State, home.DaemonURL))
	line, folder, _ := strings.Cut(string(text), "\n")
	address, _ = url.ParseRequestURI(line)
	return address, folder
}

func (c *Connections) masheevEntry(key model.Connection, stdio bool, config *Configuration) (clients.Entry, error) {
	notes, err := c.notes()
	if err != nil {
		return clients.Entry{}, err
	}
	known, _ := knownByID(notes, key.ID)
	api := cmp.Or(known.API, notes.API, workspace.DefaultAPI)
	if stdio && known.SavedAs != "" {
		config.Steps = []string{"This needs no variable: patchbay takes the key from the vault, where it is " + known.SavedAs + "."}
		return clients.Self("workspace", "mcp", "--workspace", cmp.Or(known.Workspace, workspace.Unnamed), "--connection", reference(key))
	}
	config.Variable = workspace.TokenVariable
	if !stdio {
		return clients.Entry{URL: api + workspace.MCPPath, BearerVar: config.Variable}, nil
	}
	entry, err := clients.Self("workspace", "mcp")
	if err != nil {
		return entry, err
	}
	entry.Forward, entry.Env[workspace.APIVariable] = append(entry.Forward, config.Variable), api
	return entry, nil
}
