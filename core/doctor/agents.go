package doctor

import (
	"context"
	"fmt"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/agents"
	"patchbay/core/connection"
)

// expiryNotice is how long before its end a connection is mentioned.
const expiryNotice = 3 * 24 * time.Hour

func (e *exam) clients(context.Context) string {
	installed, connected := 0, 0
	for _, client := range agents.New(e.org).List() {
		if client.Installed {
			installed++
		}
		if client.Connected {
			connected++
		}
		for _, config := range client.Configs {
			e.clientConfig(client, config)
		}
	}
	return fmt.Sprintf("%s found, %d connected", plain.Count(installed, "agent client"), connected)
}

func (e *exam) clientConfig(client model.AgentClient, config model.ClientConfig) {
	add := func(level Level, err error) { e.add(level, client.Name, err).File = config.File }
	if config.Error != "" {
		add(Fault, model.Errorf(model.BadRequest, "%s", config.Error).WithFix("correct %s", home.Short(config.File)))
	}
	for _, fault := range config.Faults {
		add(Fault, model.Errorf(model.NotFound, "%s (%s)", fault.Message, home.Short(config.File)).WithFix("%s", fault.Fix))
	}
	if config.Secrets > 0 {
		add(Fault, model.Errorf(model.SecretInHeader, "%s in clear (%s)", plain.Count(config.Secrets, "secret"), home.Short(config.File)).
			WithFix("patchbay clients import %s --move", client.ID))
	}
}

func (e *exam) connections(context.Context) string {
	ending, err := connection.New(e.org).Expiring(expiryNotice)
	if err != nil {
		e.add(Fault, "connections", err)
	}
	for _, c := range ending {
		e.add(Warning, c.Name, model.Errorf(model.TimedOut, "it is about to expire: %s", c.TimeLeft(time.Now())).WithFix("%s", renewal(c)))
	}
	if len(ending) == 0 {
		return "none ends within 3 days"
	}
	return plain.Count(len(ending), "connection") + " ending within 3 days"
}

func renewal(c model.Connection) string {
	if c.Kind == model.OAuthLink {
		return "link again with `patchbay connections link`, then revoke this one"
	}
	command := "patchbay connections replace " + c.ID
	if c.Workspace != "" {
		command += " --workspace " + c.Workspace
	}
	if len(c.Writes) > 0 {
		return "give its agent a new key, with a --write for each write that it needs: " + command
	}
	return "give its agent a new key: " + command
}
