# frozen_string_literal: true

require 'monitor'

module LangVm
  # One guest, with its own modules and heap. Threads may share it; their calls take turns.
  class Vm
    DONE, FAILED, MODULE, CALL, OUTPUT, BUDGET, RELEASED, EXIT = *0..7
    THREW = 1
    ERRORS = { 2 => Refused, 3 => OutOfMemory, 4 => NotFound, 5 => WrongType }.freeze
    GRANTS = { system: 1, c_functions: 2, jit: 4 }.freeze
    # The guest runs this many steps at a time, so that Ruby can take an Interrupt or a timeout.
    SLICE = 1 << 22
    WRITE = ->(stream, data) { (stream == :stderr ? $stderr : $stdout).then { |io| io.write(data) && io.flush } }
    private_constant(*constants)

    # A copy would get the finaliser too.
    undef_method :dup, :clone

    # The steps of each call, with those that its host functions make; or nil.
    attr_accessor :budget

    # Yields a new VM, and closes it afterwards.
    def self.open(**options)
      vm = new(**options)
      yield vm
    ensure
      vm&.close
    end

    # +max_heap+ limits the bytes in use. +output+ is called with :stdout or :stderr and what is printed.
    # +find_module+ gives the unit of a module that was not added, or nil. +grant+ holds any of :system,
    # :c_functions and :jit. +arguments+ are what os.args gives.
    def initialize(budget: nil, max_heap: nil, output: WRITE, find_module: nil, grant: [], arguments: [])
      @budget = budget
      @output = output
      @find_module = find_module
      @functions = Objects::FUNCTIONS.dup
      @objects = Objects.new
      @lock = Monitor.new
      @depth = 0
      start(max_heap || 0, Array(grant).uniq.sum { |name| grant_bit(name) }, arguments)
    end

    # Frees the guest, and lets go of every object that it holds.
    def close
      @lock.synchronize do
        raise Error, 'the VM cannot be closed during a call' if @depth.positive?

        @free.call
        @objects.clear
      end
      nil
    end

    # Offers a unit or an uncompressed tar archive, and gives its module or entry module.
    def add(data, origin = 'a unit') = offer(:add, Library.c_string(origin), data, data.bytesize)

    # The same for a folder, a tarball, or a unit with the folder that holds it.
    def add_path(path) = offer(:add_path, Library.c_string(File.path(path)))

    # Supplies the block as an extern fn, such as rules.lookup. A +signature+ is checked when its module links.
    def define(name, signature = '', &function)
      raise ArgumentError, 'no block given' unless function

      @lock.synchronize do
        check(lang(:declare, Library.c_string(name), Library.c_string(signature)))
        @functions[name] = function
      end
      nil
    end

    # Links and initialises a module now, and not at its first call.
    def load(name) = @lock.synchronize { run(:load, Library.c_string(name)) }

    # Calls a public function, such as rules.allow, with arguments by position or else by name.
    def call(name, *arguments, **named)
      raise ArgumentError, 'give the arguments by position or by name, not both' unless arguments.empty? || named.empty?

      @lock.synchronize do
        json = encode(named.empty? ? arguments : named)
        run(:call, Library.c_string(name), json, json.bytesize)
      end
    end

    # Frees what the guest no longer reaches, and lets go of the Ruby objects among it.
    def collect
      @lock.synchronize { check(lang(:collect)) }
      load('std.core')
    end

    # A finaliser must not refer to its object. A child of fork has none of the guest's threads, so it leaves it be.
    def self.freeing(owned, pid = Process.pid)
      proc { owned.pop&.then { |pointer| Library.call(:free, pointer) if Process.pid == pid } }
    end
    private_class_method :freeing

    private

    def grant_bit(name) = GRANTS[name] || raise(ArgumentError, "#{name.inspect} is no grant: use #{GRANTS.keys}")

    def start(max_heap, grants, arguments)
      pointer = Library.call(:new, nil, nil, Random.urandom(8).unpack1('q'))
      raise OutOfMemory, 'out of memory' if pointer.null?

      @owned = [pointer]
      @free = Vm.__send__(:freeing, @owned)
      ObjectSpace.define_finalizer(self, @free)
      lang(:set_max_heap, max_heap)
      words = arguments.map { |word| Library.c_string(word) }
      check(lang(:grant, grants, words.pack('p*'), words.size))
    end

    def lang(name, *arguments) = Library.call(name, @owned.first || raise(Error, 'the VM is closed'), *arguments)

    def message = Library.text(lang(:error))

    def check(status, trace = '')
      raise ERRORS.fetch(status, Error).new(message, trace) unless status.zero?
    end

    # For the functions whose last parameter receives their result.
    def result(directive, *request) = Library.result(directive) { |room| check(lang(*request, room)) }

    def offer(*request) = @lock.synchronize { Library.text(result('J', *request)) }

    def handle_of(object) = @objects.handle_of(object) { result('Q', :object_new, nil) }

    def encode(value) = Values.encode(value) { |object| handle_of(object) }

    def text(call)
      start = nil
      size = Library.result('J') { |room| start = lang(:event_text, call, room) }
      start.to_str(size)
    end

    def value(call)
      json = text(call)
      Values.decode(json) { |handle| @objects[handle] } unless json.empty?
    end

    def run(*request)
      @steps_left = @budget if @depth.zero?
      begin
        @depth += 1
        call = result('Q', *request)
        nil until step(call) == DONE
        value(call)
      ensure
        @depth -= 1
        lang(:end, call) if call
      end
    end

    # Handles one event, and gives it.
    def step(call)
      event = next_event(call)
      name = Library.text(lang(:event_name, call))
      case event
      when CALL then answer(call, @functions.fetch(name))
      when OUTPUT then @output.call(name.to_sym, text(call).force_encoding(Encoding::UTF_8))
      when MODULE then @find_module&.call(name)&.then { |unit| add(unit, name) }
      when RELEASED then @objects.release(lang(:event_object, call))
      when BUDGET then raise BudgetSpent, 'the call has spent its budget' if @steps_left && @steps_left <= 0
      when EXIT then raise Exit, result('q', :get_int, call, 0)
      end
      event
    end

    def next_event(call)
      steps = [SLICE, @steps_left].compact.min
      lang(:set_budget, steps)
      status = nil
      event = Library.result('i') { |room| status = lang(:next, call, room) }
      @steps_left -= steps - lang(:budget) if @steps_left
      status.zero? ? event : fail_call(call, status)
    end

    def fail_call(call, status)
      trace = text(call).force_encoding(Encoding::UTF_8).scrub
      check(status, trace) unless status == THREW
      raise @objects[lang(:event_object, call)] || GuestError.new(message, trace, Library.text(lang(:event_name, call)))
    end

    def answer(call, function)
      reply = encode(function.call(*value(call)))
    rescue StandardError => e
      text = Values.utf8(e.message.scrub)
      check(lang(:throw, call, text, text.bytesize, handle_of(e)))
    else
      check(lang(:reply, call, reply, reply.bytesize))
    end
  end
end
