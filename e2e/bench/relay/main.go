// Command relay starts a server and only copies bytes to and from it: the floor for any gateway.
package main

import (
	"io"
	"log"
	"os"
	"os/exec"
)

// The wrappers hide the files, so that bytes pass through this process as they must through a gateway.
type (
	reader struct{ io.Reader }
	writer struct{ io.Writer }
)

func main() {
	server := exec.Command(os.Args[1], os.Args[2:]...)
	server.Stdin, server.Stdout = reader{os.Stdin}, writer{os.Stdout}
	if err := server.Run(); err != nil {
		log.Fatal(err)
	}
}
