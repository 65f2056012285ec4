# frozen_string_literal: true

require 'fiddle'
require 'rbconfig'

module LangVm
  # Finds liblang, and calls the functions of lang.h. Other threads run meanwhile.
  module Library
    TYPES = { v: Fiddle::TYPE_VOID, p: Fiddle::TYPE_VOIDP, i: Fiddle::TYPE_INT, l: Fiddle::TYPE_LONG_LONG,
              z: Fiddle::TYPE_SIZE_T }.freeze
    # The result, then the parameters.
    SIGNATURES = {
      new: 'pppl', free: 'vp', error: 'pp', set_max_heap: 'vpl', set_budget: 'vpl', budget: 'lp', collect: 'ip',
      add: 'ipppzp', add_path: 'ippp', grant: 'ipipz', declare: 'ippp', load: 'ippp', call: 'ipppzp', end: 'ipl',
      next: 'iplp', event_name: 'ppl', event_text: 'pplp', event_object: 'lpl', reply: 'iplpz', throw: 'iplpzl',
      object_new: 'ippp', get_int: 'iplzp'
    }.freeze
    CPUS = { /\A(x86_64|amd64|x64)\z/ => 'x86_64', /\A(aarch64|arm64)/ => 'aarch64', /\Ai.86\z/ => 'i686' }.freeze

    class << self
      def call(name, *arguments)
        (@functions ||= load_functions).fetch(name).call(*arguments)
      end

      # Yields room for a result, and gives what was left there, read with a directive of String#unpack.
      def result(directive)
        Fiddle::Pointer.malloc(8, Fiddle::RUBY_FREE) do |room|
          yield room
          room[0, 8].unpack1(directive)
        end
      end

      # Ruby's strings need not end with a NUL.
      def c_string(text)
        raise ArgumentError, "#{text.inspect} holds a NUL" if text.b.include?("\0")

        Values.utf8(text).b << 0
      end

      def text(pointer) = Fiddle::Pointer.new(pointer.to_i).to_s.force_encoding(Encoding::UTF_8).scrub

      # The name that scripts/cross gives a system.
      def target(cpu = RbConfig::CONFIG['host_cpu'], system = RbConfig::CONFIG['host_os'])
        cpu = CPUS.find { |pattern, _| pattern.match?(cpu) }&.last || cpu
        case system
        when /mingw|mswin/ then "windows-#{cpu}"
        when /darwin/ then "macos-#{cpu}"
        when /musl/ then "linux-#{cpu}-musl"
        else "#{system[/[a-z]+/]}-#{cpu}"
        end
      end

      private

      def path
        named = ENV.fetch('LANG_LIBRARY', '')
        return File.expand_path(named) unless named.empty?

        folder = File.join(__dir__, 'native', target)
        return File.join(folder, Dir.children(folder).first) if File.directory?(folder)

        raise LoadError, "this gem has no liblang for #{target}. Build Lang, and set LANG_LIBRARY to its library."
      end

      def load_functions
        @handle = Fiddle::Handle.new(path, Fiddle::RTLD_NOW)
        SIGNATURES.to_h do |name, letters|
          result, *parameters = letters.chars.map { |letter| TYPES.fetch(letter.to_sym) }
          [name, Fiddle::Function.new(@handle["lang_#{name}"], parameters, result)]
        end
      rescue Fiddle::DLError => e
        raise LoadError, "cannot load liblang: #{e.message}"
      end
    end
  end
end
