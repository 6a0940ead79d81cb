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

- id: adrl-enforce
  name: adrl enforce
  description: Stop a commit that breaks a decision's rule, and warn of dead ends that it brings back.
  entry: adrl enforce --staged
  language: python
  pass_filenames: false
  always_run: true
  # Else warnings would be hidden.
  verbose: true
