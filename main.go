// Command patchbay manages MCP connectors and agents' connections, as a terminal app and a CLI.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"patchbay/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal asks for a clean end. A second one is not caught.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:]))
}
