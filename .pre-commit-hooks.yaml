# The gates of `t3 hook list`, for a repository that pins this one in its .pre-commit-config.yaml.
- id: module-health
  name: Modules stay small
  entry: t3 hook run module-health
  language: node
  types_or: &sources [javascript, jsx, ts, tsx, python]
- id: no-silent-skip
  name: No test is always skipped
  entry: t3 hook run no-silent-skip
  language: node
  types_or: *sources
- id: broad-except
  name: No error is dropped
  entry: t3 hook run broad-except
  language: node
  types_or: *sources
- id: test-shape
  name: Tests check something, and are not copies
  entry: t3 hook run test-shape
  language: node
  types_or: *sources
- id: test-path-mirror
  name: Test paths mirror source paths
  entry: t3 hook run test-path-mirror
  language: node
  types_or: *sources
- id: refuse-main-clone-commit
  name: No commit in the main clone
  entry: t3 hook run refuse-main-clone-commit
  language: node
  always_run: true
  pass_filenames: false
  stages: [pre-commit]
