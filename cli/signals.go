package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// watchSignals returns a context that the first SIGINT or SIGTERM cancels. A second signal exits the process, which is as safe
// as any kill. The returned function stops watching, and returns the exit code for the first signal, or 0 if none came.
func watchSignals(d *display, stopping string) (context.Context, func() exitCode) {
	ctx, cancel := context.WithCancel(context.Background())
	signals, done, code := make(chan os.Signal, 2), make(chan struct{}), make(chan exitCode)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		var first exitCode
		for {
			select {
			case s := <-signals:
				now := exitCode(130)
				if s == syscall.SIGTERM {
					now = 143
				}
				if first != 0 {
					d.printLine("Stopped at once. Run the same command to carry on.")
					os.Exit(int(now))
				}
				first = now
				cancel()
				d.printLine("%s Press Ctrl-C again to exit at once.", stopping)
			case <-done:
				code <- first
				return
			}
		}
	}()
	return ctx, func() exitCode {
		signal.Stop(signals)
		close(done)
		cancel()
		return <-code
	}
}
