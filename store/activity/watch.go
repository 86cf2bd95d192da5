package activity

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"

	"patchbay/base/model"
	"patchbay/base/socket"
)

const (
	// socketSuffix names the version of the frames, so that a gateway writes only to watchers that can read them.
	socketSuffix = ".v1.sock"
	// maxPart bounds each part of a frame, and with it what a watcher adds to a large call.
	maxPart = 256 << 10
)

func (l Log) watchDir() string { return filepath.Join(l.dir, "watch") }

// A frame is these parts, each after its length: the entry, the progress in three parts,
// the error, the input and the result. The last two pass as they are, unparsed.
func encodeFrame(call model.LiveCall) []byte {
	var progress model.Progress
	if call.Progress != nil {
		progress = *call.Progress
	}
	var entry [512]byte
	parts := [...][]byte{
		appendEntry(entry[:0], &call.Activity),
		binary.BigEndian.AppendUint64(nil, math.Float64bits(progress.Progress)),
		binary.BigEndian.AppendUint64(nil, math.Float64bits(progress.Total)),
		[]byte(progress.Message), []byte(call.Error), call.Input, call.Result,
	}
	size := 0
	for i, part := range parts {
		parts[i] = part[:min(len(part), maxPart)]
		size += 4 + len(parts[i])
	}
	frame := make([]byte, 0, size)
	for _, part := range parts {
		frame = append(binary.BigEndian.AppendUint32(frame, uint32(len(part))), part...)
	}
	return frame
}

func decodeFrame(from io.Reader) (call model.LiveCall, ok bool) {
	var parts [7][]byte
	for i := range parts {
		var size uint32
		if binary.Read(from, binary.BigEndian, &size) != nil || size > maxPart {
			return call, false
		}
		if size == 0 {
			continue
		}
		parts[i] = make([]byte, size)
		if _, err := io.ReadFull(from, parts[i]); err != nil {
			return call, false
		}
	}
	if call.Activity, ok = parseEntry(parts[0]); !ok || len(parts[1]) != 8 || len(parts[2]) != 8 {
		return call, false
	}
	number := func(part []byte) float64 { return math.Float64frombits(binary.BigEndian.Uint64(part)) }
	if progress := (model.Progress{Progress: number(parts[1]), Total: number(parts[2]), Message: string(parts[3])}); progress != (model.Progress{}) {
		call.Progress = &progress
	}
	call.Error, call.Input, call.Result = string(parts[4]), parts[5], parts[6]
	return call, true
}

// Listen opens a socket in a folder that only the user can enter, and gives report every
// live call, from several goroutines, until stop returns.
func (l Log) Listen(report func(model.LiveCall)) (stop func(), err error) {
	dir, name := l.watchDir(), fmt.Sprintf("%08x", rand.Uint32())
	listener, err := listen(dir, name)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for live calls in %s: %w", dir, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var readers sync.WaitGroup
	readers.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			readers.Go(func() { receive(ctx, conn, report) })
		}
	})
	return func() {
		_ = os.Remove(filepath.Join(dir, name+socketSuffix))
		_ = listener.Close()
		cancel()
		readers.Wait()
	}, nil
}

// listen gives the socket its name only once it accepts, since gateways delete one that refuses.
func listen(dir, name string) (net.Listener, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// The folder's mode is what keeps other users out.
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	listener, err := socket.Listen(dir, name)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(filepath.Join(dir, name), filepath.Join(dir, name+socketSuffix)); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// maxOpenCalls bounds what is remembered of a gateway whose last reports keep being dropped.
const maxOpenCalls = 4096

// receive reads one gateway's reports. Calls that it leaves running end as unknown.
func receive(ctx context.Context, conn net.Conn, report func(model.LiveCall)) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	running := map[uint64]model.Activity{}
	frames := bufio.NewReaderSize(conn, 64<<10)
	for call, ok := decodeFrame(frames); ok; call, ok = decodeFrame(frames) {
		if call.Outcome != model.OutcomeRunning {
			delete(running, call.ID)
		} else if len(running) < maxOpenCalls {
			running[call.ID] = call.Activity
		}
		report(call)
	}
	for _, entry := range running {
		if ctx.Err() == nil {
			entry.Outcome = model.OutcomeUnknown
			report(model.LiveCall{Activity: entry})
		}
	}
}
