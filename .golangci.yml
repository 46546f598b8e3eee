version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, gocyclo, misspell, nilerr, revive, unconvert, unparam]
  settings:
    gocyclo:
      min-complexity: 20
    misspell:
      ignore-rules: [distruption] # Cluster Autoscaler spells a flag this way.
    depguard:
      # Data flows one way; docs/architecture.md has the diagram.
      rules:
        leaves:
          files: ["**/internal/{finding,capacity,window,series,outdir,isolate,parallel}/*.go", "!$test"]
          deny:
            - {pkg: github.com/towtank/towtank, desc: a leaf imports no other package of the project}
        controllers:
          files: ["**/internal/sim/*/*.go", "!$test"]
          deny:
            - {pkg: "github.com/towtank/towtank/internal/sim$", desc: a controller decides and does not know the engine}
        model:
          files: ["**/internal/{source,spec,cluster,rules,sim}/**", "!**/clustertest/**", "!$test"]
          deny:
            - {pkg: github.com/towtank/towtank/internal/intent, desc: the simulator and the rules see manifests}
            - {pkg: github.com/towtank/towtank/internal/coordinate, desc: the simulator and the rules see manifests}
            - {pkg: github.com/towtank/towtank/internal/render, desc: the simulator and the rules see manifests}
            - {pkg: github.com/towtank/towtank/internal/report, desc: the core does not print}
        generation:
          files: ["**/internal/{intent,coordinate,render}/*.go", "!$test"]
          deny:
            - {pkg: "github.com/towtank/towtank/internal/sim$", desc: simulation gates the output and never changes it}
            - {pkg: github.com/towtank/towtank/internal/rules, desc: rules gate the output and never change it}
        core:
          files: ["**/internal/**", "!**/internal/{cli,manual}/**", "!$test"]
          deny:
            - {pkg: github.com/towtank/towtank/internal/cli, desc: the core knows neither front end}
            - {pkg: github.com/towtank/towtank/provider, desc: the core knows neither front end}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
