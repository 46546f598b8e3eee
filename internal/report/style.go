package report

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"
)

// Text is wrapped at this column, or sooner on a narrower terminal.
const (
	widest    = 100
	narrowest = 40
)

// style is how text looks where it is going.
type style struct {
	colour bool
	width  int
}

func styleFor(w io.Writer) style {
	s := style{width: widest}
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return s
	}
	s.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		s.width = min(widest, max(narrowest, width))
	}
	return s
}

// The SGR parameters of the terminal colours.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	yellow = "1;33"
	cyan   = "1;36"
)

func (s style) paint(code, text string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// wrap returns text as whole lines: the first after lead, the others indented as far.
func (s style) wrap(lead, text string) string {
	wrapped := wordwrap.WrapString(plain(text), uint(s.width-len(lead)))
	return lead + strings.ReplaceAll(wrapped, "\n", "\n"+strings.Repeat(" ", len(lead))) + "\n"
}

// plain spells out the characters with which a user's text could steer a terminal or forge a line.
func plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
