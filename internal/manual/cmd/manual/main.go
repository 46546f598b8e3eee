// Command manual rewrites the generated pages under docs/reference. Run it from the repository's root.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/towtank/towtank/internal/manual"
)

func main() {
	pages, err := manual.Pages()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range pages {
		if err := os.WriteFile(filepath.Join("docs", "reference", name), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
