// Package calc answers single questions with the simulation's own models: what an HPA
// decides, what a VPA recommends, and when a schedule fires. Start at HPA, VPA and Cron.
package calc

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// formatVersion is the "version" of every JSON result.
	formatVersion = 1
	// maxValues is about two months of HPA syncs.
	maxValues = 400_000
)

// Value is a number as the user wrote it.
type Value struct {
	Text string
	// Place says where, for errors: "load.txt:3" or "value 3".
	Place string
}

func (v Value) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %q %s", v.Place, v.Text, fmt.Sprintf(format, args...))
}

// Args returns the values among a command's arguments, which commas may also separate.
func Args(args []string) []Value {
	var values []Value
	for _, text := range strings.Fields(strings.ReplaceAll(strings.Join(args, " "), ",", " ")) {
		values = append(values, Value{text, fmt.Sprint("value ", len(values)+1)})
	}
	return values
}

var (
	heading = regexp.MustCompile(`^\pL{2}`)
	gap     = regexp.MustCompile(`(?i)^(nan|inf|null|none|na)$`)
	// number is a decimal with a short exponent at most, and then a unit.
	number = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)[\s\x{a0}]*([%a-zA-Z]*)$`)
)

// Read returns a value for each line. It passes over blank lines, # comments, and headings above the first value.
func Read(name string, r io.Reader) ([]Value, error) {
	var values []Value
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for n := 1; lines.Scan(); n++ {
		text, _, _ := strings.Cut(lines.Text(), "#")
		text = strings.Trim(text, " \t\u00a0,;\"")
		if text == "" || len(values) == 0 && heading.MatchString(text) && !gap.MatchString(text) {
			continue
		}
		if len(values) == maxValues {
			return nil, fmt.Errorf("%s:%d: more than %d values; a Scenario takes longer series", name, n, maxValues)
		}
		values = append(values, Value{text, fmt.Sprint(name, ":", n)})
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("%s holds no values; write one on each line", name)
	}
	return values, nil
}

// split returns the digits and the unit.
func (v Value) split() (digits, unit string, err error) {
	m := number.FindStringSubmatch(v.Text)
	switch {
	case m == nil && strings.ContainsAny(v.Text, ",;\t"):
		return "", "", v.errorf("is not one number; write one value on each line, with a decimal point and no thousands separator")
	case m == nil:
		return "", "", v.errorf("is not a number")
	case strings.HasPrefix(m[1], "-"):
		return "", "", v.errorf("is negative")
	}
	return m[1], m[2], nil
}

// largest keeps a value's milli-units, times 100, within 64 bits.
const largest = 9e13

// milli reads digits and a Kubernetes unit as thousandths.
func (v Value) milli(digits, unit string) (int64, error) {
	q, err := resource.ParseQuantity(digits + unit)
	switch {
	case err != nil:
		return 0, v.errorf("has an unknown unit; Kubernetes has m, k, M, G, Ki, Mi and Gi")
	case q.AsApproximateFloat64() > largest:
		return 0, v.errorf("is too large")
	}
	return q.MilliValue(), nil
}
