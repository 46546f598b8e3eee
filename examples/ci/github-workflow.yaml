# Copy to .github/workflows/autoscaling.yaml. It expects manifests under clusters/production
# and towtank's source under tools/towtank, for example as a submodule.
name: autoscaling
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      CHECK: towtank check clusters/production --baseline towtank-baseline.json
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-go@v5
        with:
          go-version-file: tools/towtank/go.mod
          cache-dependency-path: tools/towtank/go.sum
      - run: go install -C tools/towtank ./generator/cmd/towtank
      - name: Write the reports
        run: |
          $CHECK --fail-on never --format markdown >> "$GITHUB_STEP_SUMMARY"
          $CHECK --fail-on never --format sarif > towtank.sarif
      - uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: towtank.sarif
      - name: Fail on new errors
        run: $CHECK
