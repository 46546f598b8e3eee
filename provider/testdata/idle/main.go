// Command idle is the provider with a data source that does nothing, so that a plan shows Terraform's own cost.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/towtank/towtank/provider"
)

type idle struct{ tfprotov6.ProviderServer }

func (idle) ValidateDataResourceConfig(context.Context, *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return &tfprotov6.ValidateDataResourceConfigResponse{}, nil
}

func (idle) ReadDataSource(_ context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	return &tfprotov6.ReadDataSourceResponse{State: req.Config}, nil
}

func main() {
	if err := tf6server.Serve("towtank", func() tfprotov6.ProviderServer { return idle{provider.NewServer("idle")} }); err != nil {
		log.Fatal(err)
	}
}
