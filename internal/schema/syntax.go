package schema

import (
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
)

// scope holds the top-level declarations by name. The tree is read from
// syntax, since evaluation loses the comments and attributes of a definition.
type scope map[string]*ast.Field

func definitions() scope {
	defs := scope{}
	for _, file := range inputFiles() {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.Field); ok {
				defs[label(f)] = f
			}
		}
	}
	return defs
}

func label(f *ast.Field) string {
	name, _, _ := ast.LabelName(f.Label)
	return name
}

func doc(f *ast.Field) string {
	for _, group := range ast.Comments(f) {
		if group.Doc {
			return strings.Join(strings.Fields(group.Text()), " ")
		}
	}
	return ""
}

// field builds the tree of a declaration, which path reaches in the compiled schema.
func (s scope) field(name string, decl *ast.Field, path []cue.Selector) *Field {
	f := &Field{Name: name, Doc: doc(decl), Required: decl.Constraint == token.NOT}
	f.constraint = sync.OnceValue(func() cue.Value { return inputs().value.LookupPath(cue.MakePath(path...)) })
	s.describe(f, decl.Value, path)
	annotate(f, decl.Attrs...)
	f.Implied = f.Type == Object && decl.Constraint == token.ILLEGAL
	if f.Want != "" || f.Definition != "" {
		f.Enum = nil // Literals beside a type are a default or a special value.
	}
	return f
}

func (s scope) describe(f *Field, expr ast.Expr, path []cue.Selector) {
	switch e := expr.(type) {
	case *ast.Ident:
		s.named(f, e.Name, path)
	case *ast.BasicLit:
		if e.Kind == token.STRING {
			f.Type, f.Enum = String, append(f.Enum, scalar(e))
		}
	case *ast.BinaryExpr:
		s.describe(f, e.X, path)
		s.describe(f, e.Y, path)
	case *ast.UnaryExpr:
		s.unary(f, e, path)
	case *ast.ListLit:
		f.Type, f.Elem = List, s.element(e.Elts[0].(*ast.Ellipsis).Type, path, cue.AnyIndex)
	case *ast.StructLit:
		f.Type = Object
		for _, decl := range e.Elts {
			s.member(f, decl, path)
		}
	}
}

func (s scope) named(f *Field, name string, path []cue.Selector) {
	if t, ok := map[string]Type{"string": String, "int": Integer, "number": Number, "bool": Boolean}[name]; ok {
		f.Type = t
	} else if def, ok := s[name]; ok {
		s.describe(f, def.Value, path)
		annotate(f, def.Attrs...)
		f.Definition = strings.TrimPrefix(name, "#")
	}
}

func (s scope) unary(f *Field, e *ast.UnaryExpr, path []cue.Selector) {
	switch e.Op {
	case token.MUL:
		f.Default = scalar(e.X)
		s.describe(f, e.X, path)
	case token.MAT:
		f.Pattern = scalar(e.X)
	case token.GEQ, token.GTR:
		f.Minimum = scalar(e.X)
	case token.LEQ:
		f.Maximum = scalar(e.X)
	}
}

func (s scope) member(f *Field, decl ast.Decl, path []cue.Selector) {
	switch d := decl.(type) {
	case *ast.Attribute:
		annotate(f, d)
	case *ast.EmbedDecl:
		s.describe(f, s[d.Expr.(*ast.Ident).Name].Value, path)
	case *ast.Field:
		if _, pattern := d.Label.(*ast.ListLit); pattern {
			f.Type, f.Elem = Map, s.element(d.Value, path, cue.AnyString)
			return
		}
		f.Fields = append(f.Fields, s.field(label(d), d, append(slices.Clip(path), cue.Str(label(d)).Optional())))
	}
}

func (s scope) element(expr ast.Expr, path []cue.Selector, step cue.Selector) *Field {
	return s.field("", &ast.Field{Value: expr, Constraint: token.OPTION}, append(slices.Clip(path), step))
}

func annotate(f *Field, attrs ...*ast.Attribute) {
	for _, a := range attrs {
		switch key, body := a.Split(); key {
		case "want":
			f.Want = must(literal.Unquote(body))
		case "oneOf":
			f.OneOf = strings.Split(body, ",")
		case "atLeast":
			f.AtLeast = body
		case "shorthand":
			f.Shorthand = body
		case "list":
			f.Joined = true
		}
	}
}

func scalar(expr ast.Expr) string {
	lit := expr.(*ast.BasicLit)
	if lit.Kind == token.STRING {
		return must(literal.Unquote(lit.Value))
	}
	return lit.Value
}
