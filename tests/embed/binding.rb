# frozen_string_literal: true

# What is particular to the Ruby binding. It runs in the folder that holds the compiled guests.

require 'delegate'
require 'lang_vm'
require 'timeout'

def expect(found, wanted) = found == wanted || raise("found #{found.inspect}, not #{wanted.inspect}")

def raised(type)
  yield
rescue type => e
  e
else
  raise "no #{type}"
end

vm = LangVm::Vm.new
vm.add_path('.')

expect vm.call('values.of_string', "a\xff"), ["a\xff", 2]
expect vm.call('values.of_string', 'é'.encode('UTF-16LE')), ['é', 2]
expect vm.call('values.of_tokens', [:End])[0], ['End']
expect vm.call('values.clamp', x: 12, high: 20), 12
raised(LangVm::WrongType) { vm.call('values.of_any', [].tap { |list| list << list }) }
raised(NoMethodError) { vm.dup }
raised(ArgumentError) { LangVm::Vm.new(grant: :files) }

plain = { name: 'plain' }
vm.call('objects.keep', LangVm::HostObject.new(plain))
GC.start
expect vm.call('objects.first').equal?(plain), true
user = Struct.new(:name).new('ada')
[user, SimpleDelegator.new(user)].each do |object|
  reached = %w[name class instance_variables binding exit].select { |name| vm.call('objects.peek', object, name) }
  expect reached, ['name']
end
expect vm.call('objects.peek', proc {}, 'binding'), false

raised(Timeout::Error) { Timeout.timeout(0.05) { vm.call('limits.spin_in_try') } }
expect Array.new(8) { |n| Thread.new { vm.call('limits.depth', n) } }.map(&:value), [*0..7]
expect Fiber.new { vm.call('limits.depth', 5000) }.resume, 5000

vm.budget = 50_000
vm.define('calls.lookup') { vm.budget ? vm.call('limits.spin') : vm.close }
raised(LangVm::BudgetSpent) { vm.call('calls.guarded') }
vm.budget = nil
expect vm.call('calls.guarded'), 'caught the VM cannot be closed during a call'
vm.close
expect raised(LangVm::Error) { vm.call('calls.double', 1) }.message, 'the VM is closed'

LangVm::Vm.open(grant: %i[c_functions jit], arguments: ['é']) do |granted|
  granted.add_path('.')
  expect granted.call('files.arguments'), ['é']
  expect granted.call('native.magnitude', -4), 4
  # Ruby waits for its own children by SIGCHLD.
  granted.call('children.run')
  expect system('sleep', '0.05'), true
  expect raised(LangVm::Exit) { granted.call('files.leave') }.status, 3
end

systems = { %w[x64 mingw32] => 'windows-x86_64', %w[arm64 darwin23] => 'macos-aarch64',
            %w[amd64 freebsd14] => 'freebsd-x86_64', %w[x86_64 linux-musl] => 'linux-x86_64-musl',
            %w[i386 linux-gnu] => 'linux-i686' }
systems.each { |names, target| expect LangVm.const_get(:Library).target(*names), target }
