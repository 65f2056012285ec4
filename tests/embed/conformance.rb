# frozen_string_literal: true

# Drives the Ruby binding through the script on standard input; conformance.txt describes it.

require 'lang_vm'

# The base of the script's objects.
class Principal
  def name = 'ada'
end

# The script's objects.
class Account < Principal
  def has_role(role) = role == 'admin' # rubocop:disable Naming/PredicateName
end

class Thrown < StandardError; end

# The lines that are left, and the VM that they drive.
class Script
  KINDS = { LangVm::Refused => 'refused', LangVm::OutOfMemory => 'memory', LangVm::NotFound => 'not-found',
            LangVm::WrongType => 'wrong-type', Thrown => 'host' }.freeze

  def initialize(text)
    lines = text.lines(chomp: true)
    @lines = lines.each_with_index.reject do |line, i|
      line.empty? || line.start_with?('#', 'asks std.host.') || lines[i - 1].start_with?('asks std.host.')
    end
  end

  def split(text) = text.partition(' ').values_at(0, 2)

  def peek = @lines.dig(0, 0)&.[](/\S+/)

  def take
    line, @index = @lines.shift
    split(line)
  end

  # == finds 1 equal to 1.0, and a NaN unequal to itself.
  def expect(found, wanted)
    return if found.inspect == wanted.inspect

    abort "conformance.txt:#{@index + 1}: found #{found.inspect}, not #{wanted.inspect}"
  end

  def value(json)
    LangVm.const_get(:Values).decode(json.gsub(/@(\d)/, '{"$object":\1}')) { |id| @objects[id] ||= Account.new }
  end

  def output(stream, data)
    verb, rest = take
    expect([stream.to_s, data], [verb, "#{rest}\n"])
  end

  def find_module(name)
    expect(['wants', name], take)
    File.binread("#{take[1]}.bc") if peek == 'add'
  end

  def answer(name, arguments)
    verb, rest = take
    expect(['asks', name, arguments], [verb, split(rest)[0], value(split(rest)[1])])
    call(take[1]) while peek == 'call'
    verb, rest = take
    verb == 'throw' ? raise(Thrown, rest) : value(rest)
  end

  def call(line)
    name, json = split(line)
    arguments = value(json)
    result = arguments.is_a?(Hash) ? @vm.call(name, **arguments) : @vm.call(name, *arguments)
    verb, rest = take
    expect(['done', result], [verb, verb == 'done' ? value(rest) : rest])
  rescue LangVm::BudgetSpent
    expect('spent', take[0])
  rescue LangVm::Error, Thrown => e
    verb, rest = take
    kind, text = split(rest)
    expect(['fails', KINDS[e.class] || e.type, e.message[text] || e.message], [verb, kind, text])
    expect(e.trace.include?(take[1]), true) while peek == 'trace'
  end

  def act(verb, rest)
    case verb
    when 'case'
      @vm = LangVm::Vm.new(max_heap: peek == 'heap' ? Integer(take[1]) : nil, output: method(:output),
                           find_module: method(:find_module))
      @objects = {}
    when 'budget' then @vm.budget = Integer(rest)
    when 'add' then expect(@vm.add(File.binread("#{rest}.bc")), rest)
    when 'declare' then @vm.define(*split(rest)) { |*arguments| answer(split(rest)[0], arguments) }
    when 'holds'
      @vm.collect
      # Ruby's collector is conservative, so a weak reference would not tell for certain.
      held = @vm.instance_variable_get(:@objects).instance_eval { @objects.values | @handles.keys }
      expect(held.size, Integer(rest))
    else
      expect(verb, 'call')
      call(rest)
    end
  end

  def run
    act(*take) while peek
    puts "#{@index + 1} lines"
  end
end

Script.new($stdin.binmode.read.force_encoding(Encoding::UTF_8)).run
