# frozen_string_literal: true

# Runs a unit's `main` with nothing granted: all that it can do is compute and print.

require 'lang_vm'

unless ARGV.size == 1
  warn 'usage: host.rb UNIT'
  exit 2
end

$stdout.binmode
begin
  LangVm::Vm.open { |vm| exit((vm.call("#{vm.add_path(ARGV[0])}.main") || 0) & 255) }
rescue LangVm::Error => e
  type = "#{e.type}: " if e.is_a?(LangVm::GuestError)
  warn "host.rb: #{type}#{e.message}\n#{e.trace}"
  exit(e.is_a?(LangVm::GuestError) || e.is_a?(LangVm::OutOfMemory) ? 1 : 125)
end
