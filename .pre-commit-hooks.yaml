# A change to a policy can break an agent that did not change, so each hook checks them all.
- id: belay-check
  name: belay check
  description: Check .agent files against their Rego policies, with Belay's wheel in an environment of its own
  entry: belay check
  language: python
  files: &files '(\.agent|\.rego|(^|/)data\.(json|ya?ml)|(^|/)belay\.toml)$'
  pass_filenames: false
- id: belay-check-installed
  name: belay check
  description: The same, with the `belay` on the PATH
  entry: belay check
  language: system
  files: *files
  pass_filenames: false
