- id: reproof
  name: reproof
  description: Shows why someone else could not reproduce this project.
  entry: reproof scan
  args: [--fail-on, warning]
  language: python
  pass_filenames: false
  always_run: true
