package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

// progress shows on a terminal that a long run is alive, until the returned function is called.
func (env Environment) progress(ctx context.Context) (stop func()) {
	if file, ok := env.Stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for seconds := 1; ; seconds++ {
			select {
			case <-ticker.C:
				fmt.Fprintf(env.Stderr, "\rChecking and simulating, %d s", seconds)
			case <-ctx.Done():
				if seconds > 1 {
					fmt.Fprint(env.Stderr, "\r\x1b[K")
				}
				return
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
