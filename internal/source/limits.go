package source

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// The limits on input, each far above real use.
const (
	maxFileBytes = 128 << 20
	maxDocuments = 200_000
	// maxValues bounds one document, such as a List from a dump, whose parsing takes about 200 bytes for each value.
	maxValues = 4_000_000
	maxDepth  = 200
	tooDeep   = "values are nested past the limit of 200 levels"
	// What aliases may add to one file.
	maxAliasValues = 1_000_000
	maxAliasBytes  = 32 << 20

	maxEvaluationTime = 20 * time.Second
	// maxEvaluationMemory fits what the Go runtime leaves of a 2 GiB address space.
	maxEvaluationMemory = 256 << 20
)

// budget is shared by the parsers of one file.
type budget struct {
	values, bytes atomic.Int64
	// exceeded is set once any limit is passed.
	exceeded atomic.Bool
}

func (b *budget) takeAlias(size int) bool {
	if b.values.Add(1) > maxAliasValues || b.bytes.Add(int64(size)) > maxAliasBytes {
		b.exceeded.Store(true)
		return false
	}
	return true
}

// large lets one large document be parsed at a time, so that memory does not grow with the number of cores.
var large sync.Mutex

// Guard runs an evaluation of the user's CUE, and returns an error in its place if it runs away or panics.
// CUE cannot be interrupted, so after such an error the evaluation is still running: use nothing that it writes, and exit soon.
func Guard(evaluate func() error) error {
	return guard(evaluate, maxEvaluationTime, maxEvaluationMemory)
}

func guard(evaluate func() error, patience time.Duration, memory int64) error {
	before := memoryInUse()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("evaluating the CUE failed: %.200v", cause)
			}
		}()
		done <- evaluate()
	}()
	deadline, tick := time.After(patience), time.Tick(5*time.Millisecond)
	for {
		select {
		case err := <-done:
			return err
		case <-deadline:
			return fmt.Errorf("evaluating the CUE passed the limit of %s", patience)
		case <-tick:
			if memoryInUse()-before <= memory {
				continue
			}
			// Garbage does not count. The margin keeps a heap near the limit from being collected without end.
			if runtime.GC(); memoryInUse()-before > memory-memory/8 {
				return fmt.Errorf("evaluating the CUE passed the limit of %d MiB of memory", memory>>20)
			}
		}
	}
}

func memoryInUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
}
