package finding

import "strconv"

// Meant asks whether one of these names was meant.
func Meant(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return "did you mean " + List(quoted, "or") + "?"
}
