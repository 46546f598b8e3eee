package cluster

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// coreGroup stands for the group without a name where "" would match every group.
const coreGroup = "core"

// ruleSet finds the ignore rules for an object without trying each: most name one object.
type ruleSet struct {
	named    map[string][]matcher
	patterns []matcher
}

type matcher struct {
	IgnoreRule
	// fields holds the group, version, kind, namespace and name.
	fields [5]pattern
}

// pattern is an anchored regular expression, or the one text that it matches. The zero value matches all.
type pattern struct {
	text string
	re   *regexp.Regexp
}

func newPattern(expression string) pattern {
	if text := strings.ReplaceAll(expression, `\.`, "."); regexp.QuoteMeta(text) == expression {
		return pattern{text: text}
	}
	re, err := regexp.Compile("^(?:" + expression + ")$")
	if err != nil {
		return pattern{text: expression}
	}
	return pattern{re: re}
}

func (p pattern) matches(text string) bool {
	if p.re != nil {
		return p.re.MatchString(text)
	}
	return p.text == "" || p.text == text
}

// newRuleSet compiles rules; toRegexp translates the deployer's patterns.
func newRuleSet(rules []IgnoreRule, toRegexp func(string) string) ruleSet {
	set := ruleSet{named: make(map[string][]matcher)}
	for _, rule := range rules {
		m := matcher{IgnoreRule: rule}
		for i, text := range []string{rule.Group, rule.version, rule.Target.Kind, rule.Target.Namespace, rule.Target.Name} {
			if !Placeholder(text) {
				m.fields[i] = newPattern(toRegexp(text))
			}
		}
		if name := m.fields[4].text; name != "" {
			set.named[name] = append(set.named[name], m)
		} else {
			set.patterns = append(set.patterns, m)
		}
	}
	return set
}

func (s *ruleSet) covers(o *Object, pointer string) bool {
	facts := [5]string{cmp.Or(o.Group, coreGroup), path.Base(o.Doc.APIVersion), o.ID.Kind, o.ID.Namespace, o.ID.Name}
	covers := func(m matcher) bool {
		for i, field := range m.fields {
			if !field.matches(facts[i]) {
				return false
			}
		}
		return selects(m.labelSelector, o.Labels) && selects(m.annotationSelector, o.Annotations) &&
			slices.ContainsFunc(m.Paths, func(p string) bool { return strings.HasPrefix(pointer+"/", p+"/") })
	}
	return slices.ContainsFunc(s.named[o.ID.Name], covers) || slices.ContainsFunc(s.patterns, covers)
}

func selects(expression string, set labels.Set) bool {
	selector, err := labels.Parse(expression)
	return err == nil && selector.Matches(set)
}
