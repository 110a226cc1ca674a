# These run the ordain on your PATH: see docs/enforcement.md.
- id: ordain-staged
  name: ordain (staged changes)
  description: Judge the staged changes by the rules in ordain.toml.
  entry: ordain gate --staged
  language: system
  stages: [pre-commit]
  always_run: true
  pass_filenames: false

- id: ordain-message
  name: ordain (commit message)
  description: Judge the commit message by the rules in ordain.toml.
  entry: ordain gate --message
  language: system
  stages: [commit-msg]
  always_run: true

- id: ordain-push
  name: ordain (push)
  description: Judge a push by the rules in ordain.toml.
  entry: ordain gate --pre-push
  language: system
  stages: [pre-push]
  always_run: true
  pass_filenames: false
