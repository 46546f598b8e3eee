package finding

import "fmt"

// Counted spells a number with its noun, in the plural unless it is one.
func Counted[N int | int32 | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
