// Command terraform-provider-towtank serves the provider to Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"log"
	_ "time/tzdata" // Windows and small images have no zone database.

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/towtank/towtank/provider"
)

// address is towtank/towtank as Terraform spells it in full.
const address = "registry.terraform.io/towtank/towtank"

// version is set by the linker for a release.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "wait for Terraform to attach, so that a debugger can be used")
	flag.Parse()
	if err := providerserver.Serve(context.Background(), provider.New(version), providerserver.ServeOpts{Address: address, Debug: *debug}); err != nil {
		log.Fatal(err)
	}
}
