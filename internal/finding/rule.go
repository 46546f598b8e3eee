package finding

import "strings"

// Rule is a kind of finding. Its text serves `towtank explain` and the rule reference alike.
type Rule struct {
	// ID is permanent.
	ID string
	// Family groups rules in the reference.
	Family string
	// Severity is the worst that its findings have.
	Severity Severity
	// Summary is one line that names the fault.
	Summary string
	// Why explains what the controllers do, and the harm.
	Why string
	// Fix says in general how to mend it.
	Fix string
}

// At returns a finding of this rule, at its usual severity.
func (r Rule) At(object Object, at Position, message, fix string, related ...Object) Finding {
	return Finding{Rule: r.ID, Severity: r.Severity, Object: object, Related: related, Position: at, Message: message, Fix: sentence(fix)}
}

// sentence lets a fix be assembled from clauses. A question, such as "did you mean", stays as it is.
func sentence(text string) string {
	if text == "" || strings.Contains(text, "?") {
		return text
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

// As returns the rule at another severity, for a case that is less certain.
func (r Rule) As(s Severity) Rule {
	r.Severity = s
	return r
}
