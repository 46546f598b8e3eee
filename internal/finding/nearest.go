package finding

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the candidate that a mistyped word most likely meant.
func Nearest(word string, candidates []string) (string, bool) {
	word = strings.ToLower(word)
	// A third of the word may be wrong; two edits cover a swapped pair of letters.
	best, least := "", max(2, len(word)/3)+1
	for _, c := range candidates {
		d := levenshtein.Distance(word, strings.ToLower(c), nil)
		if d < least && d < len(word) {
			best, least = c, d
		}
	}
	return best, best != ""
}

// Suggest asks whether the nearest candidate was meant, or else gives the fallback advice.
func Suggest(word string, candidates []string, fallback string) string {
	if near, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return fallback
}
