# Copy to .pre-commit-config.yaml. It runs a towtank that is already on PATH.
repos:
  - repo: local
    hooks:
      - id: towtank-check
        name: towtank check
        entry: towtank check clusters/production --baseline towtank-baseline.json
        language: system
        pass_filenames: false
        files: ^clusters/production/
