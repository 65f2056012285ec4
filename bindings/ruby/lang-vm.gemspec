# frozen_string_literal: true

# scripts/package builds the gem, after it has added the libraries.
Gem::Specification.new do |spec|
  spec.name = 'lang-vm'
  spec.version = ENV.fetch('LANG_VERSION')
  spec.summary = 'Runs Lang units inside Ruby'
  spec.authors = ['The Lang authors']
  spec.required_ruby_version = '>= 3.1'
  spec.files = Dir['{lib,sig}/**/*.*']
  spec.add_dependency 'fiddle', '~> 1.1'
  spec.metadata['rubygems_mfa_required'] = 'true'
end
