AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false

# No linter here limits the size of a function.
Metrics:
  Enabled: false
