// Package intent checks Platforms, Workloads and Scenarios against the CUE
// schemas, lays Workloads over their profiles, and holds them to the
// platform's policy. Every mistake of a run is reported, each with its line
// and a fix. Start at Load.
package intent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/towtank/towtank/internal/finding"
	"github.com/towtank/towtank/internal/schema"
	"github.com/towtank/towtank/internal/source"
	"github.com/towtank/towtank/internal/spec"
)

// Intent is the input of one run, sorted out by kind.
type Intent struct {
	// Platform holds the defaults where the inputs have none.
	Platform *spec.Platform
	// Workloads are laid over their profiles, and sorted by namespace and name.
	Workloads []*spec.Workload
	// Scenarios are sorted by name.
	Scenarios []*spec.Scenario
	// Objects holds every other document.
	Objects []*source.Document

	final map[*spec.Workload]*value
}

// DefaultPlatform returns the facts that hold where no Platform is given.
func DefaultPlatform() *spec.Platform { return defaults[spec.Platform](schema.Kind("Platform")) }

// DefaultReplicas returns the bounds of a Workload that states none.
func DefaultReplicas() *spec.Replicas {
	return defaults[spec.Replicas](schema.Kind("Workload").Lookup("spec", "replicas"))
}

// DefaultDisruption returns the budget of a Workload that states none.
func DefaultDisruption() *spec.Disruption {
	return defaults[spec.Disruption](schema.Kind("Workload").Lookup("spec", "disruption"))
}

func defaults[T any](f *schema.Field) *T {
	var out T
	if err := json.Unmarshal((&value{field: f}).withDefaults().appendJSON(nil, literal), &out); err != nil {
		panic(err) // Only the embedded schema is involved.
	}
	return &out
}

// Load sorts documents into intent and objects. Its error is a finding.Problems.
func Load(docs []*source.Document) (*Intent, error) {
	in := &Intent{Platform: DefaultPlatform(), final: map[*spec.Workload]*value{}}
	var entries []*entry
	var problems finding.Problems
	cache := &verdicts{}
	for _, doc := range docs {
		if !IsIntent(doc) {
			in.Objects = append(in.Objects, doc)
		} else if e, problem := newEntry(doc, cache); e == nil {
			problems = append(problems, problem)
		} else {
			entries = append(entries, e)
		}
	}
	each(entries, (*entry).read)
	entries, repeats := distinct(absorb(entries))

	profiles := newProfiles(nil, cache)
	var platform *entry
	for _, e := range entries {
		if e.object.Kind == "Platform" {
			platform, profiles = e, newProfiles(e, cache)
		}
	}
	each(entries, func(e *entry) { e.resolve(profiles) })

	problems = slices.Concat(problems, repeats, checkBackend(platform, entries))
	for _, e := range entries {
		problems = append(problems, e.problems...)
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return in, in.decode(entries)
}

// IsIntent reports whether a document is meant for towtank, even with a slip in its apiVersion.
func IsIntent(doc *source.Document) bool {
	group, _, _ := strings.Cut(strings.ToLower(doc.APIVersion), "/")
	if group == "towtank.dev" {
		return true
	}
	if schema.Kind(doc.Object.Kind) == nil {
		return false
	}
	_, near := finding.Nearest(group, []string{"towtank.dev", "towtank", "v1"})
	return near || group == ""
}

func (in *Intent) decode(entries []*entry) error {
	var problems finding.Problems
	for _, e := range entries {
		var err error
		text := e.tree.appendJSON(nil, literal)
		switch e.object.Kind {
		case "Platform":
			in.Platform = &spec.Platform{Doc: e.doc}
			err = json.Unmarshal(text, in.Platform)
		case "Workload":
			w := &spec.Workload{Doc: e.doc}
			in.Workloads, in.final[w] = append(in.Workloads, w), e.tree
			err = json.Unmarshal(text, w)
		default:
			s := &spec.Scenario{Doc: e.doc}
			in.Scenarios = append(in.Scenarios, s)
			err = json.Unmarshal(text, s)
		}
		if err != nil {
			problems = append(problems, finding.Problem{Position: e.doc.Position, Object: e.object, Message: err.Error()})
		}
	}
	slices.SortFunc(in.Workloads, func(a, b *spec.Workload) int { return a.Doc.Object.Compare(b.Doc.Object) })
	slices.SortFunc(in.Scenarios, func(a, b *spec.Scenario) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	return problems.Err()
}

// entry is one document of intent on its way through Load.
type entry struct {
	reader
	doc  *source.Document
	tree *value
}

func newEntry(doc *source.Document, cache *verdicts) (*entry, finding.Problem) {
	root := schema.Kind(doc.Object.Kind)
	if root == nil {
		return nil, finding.Problem{Position: doc.At("kind"), Field: "kind",
			Message: shorten(doc.Object.Kind) + " is not a kind of " + spec.APIVersion, Fix: didYouMean(doc.Object.Kind, schema.Kinds())}
	}
	origin := Origin{Layer: doc.Object.Kind, Position: doc.Position}
	return &entry{doc: doc, reader: reader{verdicts: cache, root: root, object: doc.Object, origin: origin}}, finding.Problem{}
}

func (e *entry) read() { e.tree = e.reader.read(e.doc.Tree(), e.root, "", e.doc.Line) }

// resolve completes the document and checks what spans several fields.
func (e *entry) resolve(p *profiles) {
	if e.object.Kind == "Workload" {
		p.apply(e)
	}
	e.tree = e.tree.withDefaults()
	e.tree.walk("", e.checkOrder)
	e.tree.walk("", e.checkNames)
	switch body := e.tree.get("spec"); {
	case body == nil || body.bad:
	case e.object.Kind == "Workload":
		e.checkWorkload(body)
	case e.object.Kind == "Platform":
		e.checkPlatform(body)
	}
	// An overlay may have set the value, and only the document knows that patch's line.
	for i, p := range e.problems {
		if e.doc.Kustomization != "" {
			e.problems[i].Position = e.doc.At(strings.FieldsFunc(p.Field, func(r rune) bool { return strings.ContainsRune(".[]", r) })...)
		}
	}
}

// distinct drops a document that repeats another, and refuses two that differ under one identity.
func distinct(entries []*entry) (kept []*entry, problems finding.Problems) {
	first := map[finding.Object]*entry{}
	for _, e := range entries {
		id := e.object
		if id.Kind == "Platform" {
			id = finding.Object{Kind: id.Kind}
		}
		other, seen := first[id]
		switch {
		case !seen || e.object.Name == "":
			first[id], kept = e, append(kept, e)
		case !slices.Equal(other.tree.appendJSON(nil, literal), e.tree.appendJSON(nil, literal)):
			problem := finding.Problem{Position: e.doc.Position, Object: e.object,
				Message: fmt.Sprintf("%s is also defined, differently, at %s", e.object, other.doc.Position), Fix: "remove or rename one"}
			if id.Kind == "Platform" {
				problem.Message = fmt.Sprintf("a second Platform; the first is at %s", other.doc.Position)
				problem.Fix = "one run is one cluster, so give only that cluster's Platform"
			}
			problems = append(append(problems, problem), e.problems...)
		}
	}
	return kept, problems
}

func each(entries []*entry, do func(*entry)) {
	source.Map(entries, func(e *entry) struct{} {
		do(e)
		return struct{}{}
	})
}
