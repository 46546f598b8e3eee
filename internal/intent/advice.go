package intent

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/schema"
	"github.com/towtank/towtank/internal/series"
)

// sketch shows the shape of a mapping.
func sketch(f *schema.Field) string {
	if f.Type == schema.Map {
		return "write {KEY: VALUE}"
	}
	names := f.Names()
	if f.OneOf != nil {
		return "write {" + f.OneOf[0] + ": ...}, or another of " + alternatives(f.OneOf)
	}
	return "write {" + strings.Join(names[:min(len(names), 3)], ": ..., ") + ": ...}"
}

// explainValue says why a field refuses a text, which may well have the right form.
func explainValue(f *schema.Field, text string) (message, fix string) {
	switch formed := f.Type == schema.String && schema.Accepts(f, text); {
	case formed && f.Definition == "Duration":
		_, err := series.ParseDuration(text)
		return err.Error(), "check the number and its unit"
	case formed && f.Definition == "Name":
		return shorten(text) + " is not a name that Kubernetes accepts", "put a letter or a digit on both sides of each dot"
	}
	return fmt.Sprintf("%s is not %s", shorten(text), f.Wanted()), suggestValue(f, text)
}

// suggestValue proposes the nearest value that the field accepts.
func suggestValue(f *schema.Field, text string) string {
	if strings.EqualFold(text, "false") && slices.Contains(f.Enum, "Off") {
		return `a YAML tool has turned a bare Off into false; write "Off" in quotes`
	}
	if near, ok := finding.Nearest(text, f.Enum); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if f.Type == schema.Integer || f.Type == schema.Number {
		return suggestNumber(f, text)
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && f.Definition == "Duration" {
		return "add its unit: s, m, h or d"
	}
	tight := strings.ReplaceAll(text, " ", "")
	units := strings.NewReplacer("mib", "Mi", "gib", "Gi", "mb", "Mi", "gb", "Gi", "mi", "Mi", "gi", "Gi", "m", "Mi", "g", "Gi")
	times := strings.NewReplacer("minutes", "m", "mins", "m", "min", "m", "seconds", "s", "sec", "s", "hours", "h", "hour", "h", "days", "d", "day", "d")
	for _, guess := range []string{
		tight, strings.ToLower(tight), strings.ReplaceAll(tight, ",", "."), tight + "%",
		times.Replace(strings.ToLower(tight)), units.Replace(strings.ToLower(tight)),
		strings.ReplaceAll(strings.ToLower(tight), "_", "-"), strings.ReplaceAll(text, " ", "_"), capitalized(text),
	} {
		if _, ok := judge(f, guess); ok && f.Definition != "Text" {
			return fmt.Sprintf("did you mean %q?", guess)
		}
	}
	return "write it in that form"
}

func suggestNumber(f *schema.Field, text string) string {
	n, err := strconv.ParseFloat(text, 64)
	least, _ := strconv.ParseFloat(f.Minimum, 64)
	most, unbounded := strconv.ParseFloat(f.Maximum, 64)
	switch {
	case err != nil:
		return "write it in digits, with a decimal point if any and no unit"
	case n == least:
		return "raise it above " + f.Minimum
	case n < least:
		return "raise it to " + f.Minimum + " or more"
	case unbounded == nil && n > most:
		return "lower it to " + f.Maximum + " or less"
	}
	return "round it"
}

// capitalized spells america/new_york as America/New_York.
func capitalized(text string) string {
	letters := []byte(strings.ToLower(text))
	for i, c := range letters {
		if 'a' <= c && c <= 'z' && (i == 0 || strings.IndexByte("/_-", letters[i-1]) >= 0) {
			letters[i] = c - 'a' + 'A'
		}
	}
	return string(letters)
}

// didYouMean points to the nearest of the known names, or lists them.
func didYouMean(word string, known []string) string {
	return finding.Suggest(word, known, "use "+alternatives(known))
}

func alternatives(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	}
	return shorten(n.Value)
}

func shorten(text string) string { return fmt.Sprintf("%.80q", text) }
