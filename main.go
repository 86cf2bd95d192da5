// Command patchbay manages MCP connectors and agents' connections, as a terminal app and a CLI.
package main

import (
	"context"
	"os"

	"patchbay/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:]))
}
