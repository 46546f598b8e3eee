// Package child evaluates a user's CUE in a second copy of the running program. CUE cannot be interrupted,
// and a failed allocation ends a Go process, so nothing less contains a runaway. Start at Task.
package child

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// The limits on one job.
const (
	maxTime = 20 * time.Second
	// maxMemory fits what the Go runtime leaves of a 2 GiB address space.
	maxMemory = 512 << 20
	maxResult = 32 << 20
)

const (
	// taskVariable tells a process that it is a child, and for which task.
	taskVariable = "TOWTANK_CHILD_TASK"
	// greeting precedes the results, since a program that imports us may print as it starts.
	greeting = "towtank: results follow\n"
	// outOfMemory is in the last words of the Go runtime, and of a child past maxMemory.
	outOfMemory = "out of memory"
)

var (
	errMemory = fmt.Errorf("it passed the limit of %d MiB of memory", maxMemory>>20)
	errResult = fmt.Errorf("its result passed the limit of %d MiB", maxResult>>20)
)

// Task is a function that runs only in a child. Jobs and results travel by encoding/gob.
// Its package calls Serve in init, so that any program which links it can be its own child.
type Task[Job, Result any] struct {
	Name string
	Do   func(Job) Result
}

// Run does the jobs in order, in one child that is gone when Run returns. Without jobs it starts none.
// On an error, which is a clause that says why, the job that failed is jobs[len(results)].
func (t Task[Job, Result]) Run(ctx context.Context, jobs []Job) (results []Result, err error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	return t.run(ctx, jobs, maxTime)
}

func (t Task[Job, Result]) run(ctx context.Context, jobs []Job, patience time.Duration) (results []Result, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	deadline := time.AfterFunc(patience, func() { stop(fmt.Errorf("it passed the limit of %s", patience)) })
	defer deadline.Stop()
	p, err := start(ctx, t.Name)
	if err != nil {
		return nil, fmt.Errorf("no process could be started for it: %w", err)
	}
	limited := &io.LimitedReader{R: p.stdout, N: maxResult}
	replies := bufio.NewReader(limited)
	for line := ""; err == nil && !strings.HasSuffix(line, greeting); {
		line, err = replies.ReadString('\n')
	}
	encoder, decoder := gob.NewEncoder(p.stdin), gob.NewDecoder(replies)
	for err == nil && len(results) < len(jobs) {
		deadline.Reset(patience)
		limited.N = maxResult
		var result Result
		if err = encoder.Encode(jobs[len(results)]); err == nil {
			err = decoder.Decode(&result)
		}
		if err == nil {
			results = append(results, result)
		}
	}
	_ = p.cmd.Process.Kill() // It may be gone already.
	_ = p.cmd.Wait()         // The pipes have told whether it did its work.
	switch {
	case err == nil:
		return results, nil
	case ctx.Err() != nil:
		return results, context.Cause(ctx)
	case limited.N == 0:
		return results, errResult
	}
	return results, p.causeOfDeath()
}

type process struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stdout io.Reader
	stderr strings.Builder
}

func start(ctx context.Context, task string) (*process, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.CommandContext(ctx, program)}
	// With one thread of Go code, a long copy would keep the child from watching its memory.
	p.cmd.Env = append(os.Environ(), taskVariable+"="+task, "GOMAXPROCS=2", "GOTRACEBACK=none")
	p.cmd.Stderr = &p.stderr
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return p, p.cmd.Start()
}

func executable() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-buildmode" && strings.HasPrefix(s.Value, "c-")
	}) {
		return "", errors.New("towtank is linked into a program that is not written in Go")
	}
	if runtime.GOOS == "linux" {
		// This stays the running program when an upgrade replaces its file.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func (p *process) causeOfDeath() error {
	lastWords := p.stderr.String()
	// The second is how the runtime fails on its own tables, under a cap on address space.
	if strings.Contains(lastWords, outOfMemory) || strings.Contains(lastWords, "cannot allocate memory") {
		return errMemory
	}
	cause := p.cmd.ProcessState.String()
	for line := range strings.Lines(lastWords) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			_, cause, _ = strings.Cut(strings.TrimSpace(line), ": ")
			break
		}
	}
	return fmt.Errorf("its process ended early (%.200s)", cause)
}
