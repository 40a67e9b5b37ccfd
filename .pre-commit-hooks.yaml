# A change to a policy can break an agent that did not change, so the hook checks them all.
- id: belay-check
  name: belay check
  description: Check .agent files against their Rego policies. It needs `belay` on the PATH.
  entry: belay check
  language: system
  files: '(\.agent|\.rego|(^|/)data\.(json|ya?ml)|(^|/)belay\.toml)$'
  pass_filenames: false
