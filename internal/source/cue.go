package source

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/towtank/towtank/internal/finding"
)

// cuePackage is the files of one package in one folder, or one file without a package.
type cuePackage struct {
	parsed
	files []*file
	texts [][]byte
}

var packageClause = regexp.MustCompile(`(?m)^package\s+(\w+)`)

func readCUE(files []*file) (all parsed) {
	var packages []*cuePackage
	byName := make(map[[2]string]*cuePackage)
	for _, f := range files {
		data, err := readFile(f.name)
		if err != nil {
			all.problems = append(all.problems, unreadable(f.name, err))
			continue
		}
		text, key := plainText(data), [2]string{f.real}
		if clause := packageClause.FindSubmatch(text); clause != nil {
			key = [2]string{filepath.Dir(f.real), string(clause[1])}
		}
		p := byName[key]
		if p == nil {
			p = new(cuePackage)
			byName[key], packages = p, append(packages, p)
		}
		p.files, p.texts = append(p.files, f), append(p.texts, text)
	}
	for _, p := range packages {
		if !p.mentions("apiVersion") {
			continue
		}
		first := p.files[0]
		if err := Guard(func() error { p.evaluate(); return nil }); err != nil {
			all.merge(refused(finding.Position{File: first.name}, err.Error(), "look for a comprehension or a recursion that does not end"))
			return all
		}
		first.named = slices.ContainsFunc(p.files, func(f *file) bool { return f.named })
		if len(p.problems) > 0 && !p.overLimit && !first.named && !p.mentions("towtank.dev") {
			all.merge((&file{name: p.problems[0].File}).passOver(p.problems[0]))
		} else {
			all.merge(first.keep(p.parsed))
		}
	}
	return all
}

func (p *cuePackage) mentions(word string) bool {
	return slices.ContainsFunc(p.texts, func(text []byte) bool { return bytes.Contains(text, []byte(word)) })
}

func (p *cuePackage) evaluate() {
	instance := build.NewContext().NewInstance("", nil)
	for i, f := range p.files {
		syntax, err := parser.ParseFile(f.name, p.texts[i])
		if err == nil {
			p.checkOffline(syntax)
			if p.mentions(`"Platform"`) {
				quotePolicies(syntax, p.texts[i])
			}
			err = instance.AddSyntax(syntax)
		}
		p.report(err, token.NoPos)
	}
	if len(p.problems) > 0 {
		return
	}
	root := cuecontext.New().BuildInstance(instance)
	if p.report(root.Validate(), token.NoPos); len(p.problems) == 0 {
		p.find(root, 0)
	}
}

// checkOffline refuses what would need a module, a file or a program.
func (p *cuePackage) checkOffline(syntax *ast.File) {
	for spec := range syntax.ImportSpecs() {
		if first, _, _ := strings.Cut(strings.Trim(spec.Path.Value, `"`), "/"); strings.Contains(first, ".") || first == "tool" {
			p.fail(spec.Pos(), "", "the import "+spec.Path.Value+" is not of CUE's standard library, or runs commands",
				"export it yourself, as in `cue export --out yaml | towtank check -`")
		}
	}
	for _, decl := range syntax.Decls {
		if attribute, ok := decl.(*ast.Attribute); ok && strings.HasPrefix(attribute.Text, "@extern") {
			p.fail(attribute.Pos(), "", "@extern is not supported", "export it yourself, as in `cue export --out yaml | towtank check -`")
		}
	}
}

// find collects the values that have an apiVersion, from the root down through fields and lists.
func (p *cuePackage) find(v cue.Value, depth int) {
	has := func(field string) bool { return v.LookupPath(cue.MakePath(cue.Str(field))).Exists() }
	// Below the top, a reference to an object has an apiVersion too.
	if has("apiVersion") && (depth <= 1 || has("metadata")) {
		p.convert(v)
		return
	}
	if depth >= maxDepth {
		return
	}
	if fields, err := v.Fields(); err == nil {
		for fields.Next() {
			p.find(fields.Value(), depth+1)
		}
	} else if items, err := v.List(); err == nil {
		for items.Next() {
			p.find(items.Value(), depth+1)
		}
	} else if v.IncompleteKind() == cue.BottomKind {
		p.report(v.Err(), v.Pos())
	}
}

var quotedText = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|\b\d+\b`)

func (p *cuePackage) report(err error, fallback token.Pos) {
	for _, e := range cueerrors.Errors(err) {
		format, args := e.Msg()
		message := fmt.Sprintf(format, args...)
		if cause := cueerrors.Unwrap(e); cause != nil {
			message = strings.TrimPrefix(message+": "+cause.Error(), ": ")
		}
		if p.mentions(`"Secret"`) {
			message = quotedText.ReplaceAllString(message, "(hidden)")
		}
		at := fallback
		for _, pos := range cueerrors.Positions(e) {
			if slices.ContainsFunc(p.files, func(f *file) bool { return f.name == pos.Filename() }) {
				at = pos
			}
		}
		p.fail(at, FieldName(e.Path()), fmt.Sprintf("%.300s", message), "")
	}
}

func (p *cuePackage) fail(at token.Pos, field, message, fix string) {
	position := finding.Position{File: p.files[0].name}
	if at.IsValid() && at.Filename() != "" {
		position = finding.Position{File: at.Filename(), Line: at.Line()}
	}
	p.problems = append(p.problems, finding.Problem{Position: position, Field: field, Message: message, Fix: fix})
}
