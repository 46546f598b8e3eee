// Package schemas embeds the CUE that defines towtank's input kinds, its
// built-in profiles and the objects that it writes. The files are the public
// part; everything else reads them through FS.
package schemas

import "embed"

// FS holds the CUE files.
//
//go:embed *.cue
var FS embed.FS
