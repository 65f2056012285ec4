# frozen_string_literal: true

module LangVm
  # The base of an exception for each way that a call can fail. +trace+ has the guest's frames, if it was running.
  class Error < StandardError
    attr_reader :trace

    def initialize(message = nil, trace = '')
      super(message)
      @trace = trace
    end
  end

  # The guest did not catch an error of the type +type+, such as IndexError or rules.Denied.
  class GuestError < Error
    attr_reader :type

    def initialize(message = nil, trace = '', type = '')
      super(message, trace)
      @type = type
    end
  end

  # A unit is missing or damaged, or does not link.
  class Refused < Error; end

  # The heap passed its limit, or memory ran out.
  class OutOfMemory < Error; end

  # The module exports no such function.
  class NotFound < Error; end

  # A value is not what the guest declares.
  class WrongType < Error; end

  # The call took more steps than Vm#budget allows.
  class BudgetSpent < Error; end

  # The guest called os.exit.
  class Exit < Error
    attr_reader :status

    def initialize(status)
      super("the guest exited with status #{status}")
      @status = status
    end
  end
end
