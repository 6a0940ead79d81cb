# adrl: begin
- repo: local
  hooks:
    - id: adrl-stale
      name: adrl stale
      entry: %ENTRY%
      language: system
      pass_filenames: false
      always_run: true
      verbose: true
# adrl: end
