package intent

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"go.yaml.in/yaml/v3"

	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/schema"
	"github.com/towtank/towtank/internal/source"
)

// policy is one piece of a platform's CUE constraints.
type policy struct {
	text string
	// before is the position of the line before the text's first.
	before finding.Position
	value  cue.Value
}

// policyFile names the policy's text in CUE's positions.
const policyFile = "policy"

// policies reads the Platform's inline policy and its policy files.
func (in *Intent) policies() (all []*policy, problems finding.Problems) {
	doc, stated := in.Platform.Doc, in.Platform.Spec
	if stated.Policy != "" {
		p := &policy{text: stated.Policy, before: doc.At("spec", "policy")}
		if node := nodeAt(doc.Tree(), "spec", "policy"); node != nil {
			if p.before.Line = node.Line; node.Style&yaml.LiteralStyle == 0 {
				p.before.Line--
			}
		}
		all = append(all, p)
	}
	for i, name := range stated.PolicyFiles {
		if !filepath.IsAbs(name) {
			name = filepath.Join(doc.Dir, name)
		}
		text, err := source.ReadText(name)
		if err != nil {
			problems = append(problems, finding.Problem{Position: doc.At("spec", "policyFiles", strconv.Itoa(i)), Object: doc.Object,
				Field: index("spec.policyFiles", i), Message: err.Error(), Fix: "give a path relative to this document"})
			continue
		}
		all = append(all, &policy{text: text, before: finding.Position{File: name}})
	}
	return all, problems
}

func nodeAt(n *yaml.Node, path ...string) *yaml.Node {
	if len(path) == 0 {
		return n
	}
	for i := 0; i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == path[0] {
			return nodeAt(n.Content[i+1], path[1:]...)
		}
	}
	return nil
}

// compile evaluates the policy alone, in a context that goes when the run ends.
func (p *policy) compile() (problems finding.Problems) {
	// The two declarations let conditions refer to the Workload.
	p.value = cuecontext.New().CompileString(p.text+"\nmetadata: {...}\nspec: {...}\n", cue.Filename(policyFile))
	for _, err := range cueerrors.Errors(p.value.Validate()) {
		format, args := err.Msg()
		problems = append(problems, finding.Problem{Position: p.position(p.lineOf(err)), Field: "policy", Message: fmt.Sprintf(format, args...), Fix: "correct the CUE"})
	}
	if problems == nil {
		problems = p.checkFields(p.value, schema.Kind("Workload"), "")
	}
	return problems
}

// checkFields refuses a constraint on a field that no Workload has, which would never bind.
func (p *policy) checkFields(v cue.Value, f *schema.Field, path string) (problems finding.Problems) {
	if f.Type == schema.List {
		return p.checkFields(v.LookupPath(cue.MakePath(cue.AnyIndex)), f.Elem, path+"[]")
	}
	fields, err := v.Fields(cue.Optional(true))
	for err == nil && f.Type == schema.Object && fields.Next() {
		name := fields.Selector().Unquoted()
		if child := f.Lookup(name); child != nil {
			problems = append(problems, p.checkFields(fields.Value(), child, join(path, name))...)
			continue
		}
		_, fix := suggestField(schema.Kind("Workload"), f, name)
		problems = append(problems, finding.Problem{Position: p.position(fields.Value().Pos().Line()), Field: join(path, name),
			Message: "the policy constrains a field that no Workload has", Fix: fix})
	}
	return problems
}

// lineOf returns the last line of the policy that took part in an error, or 0.
func (p *policy) lineOf(err cueerrors.Error) (line int) {
	for _, pos := range cueerrors.Positions(err) {
		if pos.Filename() == policyFile && pos.Line() <= strings.Count(p.text, "\n")+1 {
			line = max(line, pos.Line())
		}
	}
	return line
}

func (p *policy) position(line int) finding.Position {
	return finding.Position{File: p.before.File, Line: p.before.Line + max(line, 1)}
}

// quote returns a line of the policy.
func (p *policy) quote(line int) string {
	lines := strings.Split(p.text, "\n")
	return strings.TrimSpace(lines[min(max(line, 1), len(lines))-1])
}
