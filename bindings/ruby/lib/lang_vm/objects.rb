# frozen_string_literal: true

module LangVm
  # The Ruby objects that one guest holds, and what it may do with them.
  class Objects
    # Through any of these a guest could reach the whole interpreter.
    SEALED = [Module, Binding, Method, UnboundMethod, Thread, Fiber].freeze
    # An object may lack these, or have its own.
    PUBLIC_METHOD = Kernel.instance_method(:public_method)
    CLASS = Kernel.instance_method(:class)

    def self.method_of(target, name)
      type = CLASS.bind_call(target)
      # What every object has includes send and instance_eval.
      inherited = Object.method_defined?(name) && name != 'to_s'
      if inherited || name.start_with?('_') || name == 'binding' || SEALED.any? { |sealed| type <= sealed }
        raise NameError, "a guest cannot use #{type}##{name}"
      end

      PUBLIC_METHOD.bind_call(target, name)
    end

    FUNCTIONS = {
      'std.host.get' => ->(target, name) { method_of(target, name).call },
      'std.host.call' => ->(target, name, arguments) { method_of(target, name).call(*arguments) },
      'std.host.is_instance' => lambda { |target, name|
        CLASS.bind_call(target).ancestors.any? { |base| "::#{base.name}".end_with?("::#{name}") }
      }
    }.freeze

    def initialize
      @objects = {}
      @handles = {}.compare_by_identity
    end

    def [](handle) = @objects[handle]

    # The block makes a handle for an object that has none.
    def handle_of(object)
      @handles[object] ||= yield.tap { |handle| @objects[handle] = object }
    end

    def release(handle) = @handles.delete(@objects.delete(handle))

    def clear = [@objects, @handles].each(&:clear)
  end
end
