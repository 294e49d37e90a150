package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// display wraps standard error while a command runs. On a terminal it keeps a live line at the bottom, which is redrawn to show
// progress, and writes all other output above that line.
type display struct {
	out          io.Writer
	terminal     *os.File     // nil if out is not a terminal
	log          *slog.Logger // writes to the display
	logsMessages bool         // printLine writes to log, as --log-format json requires

	mu   sync.Mutex
	live string
}

func newDisplay(out io.Writer) *display {
	d := &display{out: out}
	if os.Getenv("TERM") != "dumb" {
		d.terminal = asTerminal(out)
	}
	return d
}

func asTerminal(w io.Writer) *os.File {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return f
	}
	return nil
}

const eraseLine = "\r\x1b[K"

func (d *display) writeAbove(w io.Writer, p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.live != "" {
		fmt.Fprint(d.out, eraseLine)
		defer fmt.Fprint(d.out, d.live)
	}
	return w.Write(p)
}

func (d *display) Write(p []byte) (int, error) { return d.writeAbove(d.out, p) }

func (d *display) printLine(format string, args ...any) {
	if d.logsMessages {
		d.log.Info(strings.TrimSpace(fmt.Sprintf(format, args...)))
	} else {
		printLine(d, format, args...)
	}
}

// setLive replaces the live line. An empty string removes the line.
func (d *display) setLive(line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.terminal == nil {
		return
	}
	// Cut the line to the terminal's width, because eraseLine cannot erase a line that has wrapped.
	if width, _, err := term.GetSize(int(d.terminal.Fd())); err == nil && width > 1 && len(line) >= width {
		line = line[:width-1]
	}
	d.live = line
	fmt.Fprint(d.out, eraseLine, line)
}

// wrap returns a writer to w, such as standard output. If w is a terminal too, the writer prints above the live line.
func (d *display) wrap(w io.Writer) io.Writer {
	if d.terminal == nil || asTerminal(w) == nil {
		return w
	}
	return sharedWriter{d, w}
}

type sharedWriter struct {
	display *display
	w       io.Writer
}

func (s sharedWriter) Write(p []byte) (int, error) { return s.display.writeAbove(s.w, p) }
