# frozen_string_literal: true

require_relative 'lang_vm/errors'
require_relative 'lang_vm/library'
require_relative 'lang_vm/objects'
require_relative 'lang_vm/values'
require_relative 'lang_vm/vm'

# Runs Lang units inside Ruby.
#
#   LangVm::Vm.open(budget: 1_000_000) do |vm|
#     vm.add_path('rules.bc')
#     vm.call('rules.allow', user, 'read')
#   end
module LangVm
  private_constant :Library, :Objects, :Values
end
