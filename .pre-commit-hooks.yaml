- id: adrl-stale
  name: adrl stale
  description: Warn when the current state is missing or old. It never stops a commit.
  entry: adrl stale --quiet
  language: python
  pass_filenames: false
  always_run: true
  # pre-commit hides the output of a hook that passes, unless it is verbose.
  verbose: true

- id: adrl-check
  name: adrl check
  description: Stop a commit whose decision records contradict each other or have broken links.
  entry: adrl check
  language: python
  pass_filenames: false
  always_run: true
