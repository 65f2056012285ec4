interpreter_sources += \
	vm/threaded/interpret.c vm/threaded/interpret.h

vm_sources += \
	vm/call.c \
	vm/fiber.c vm/fiber.h \
	vm/function.c vm/function.h \
	vm/map.c vm/map.h \
	vm/methods.c vm/methods.h \
	vm/native.c vm/native.h \
	vm/primitive.c vm/primitive.h \
	vm/probe.h \
	vm/run.c \
	vm/safepoint.c vm/safepoint.h \
	vm/sampler.c vm/sampler.h \
	vm/sibling.c vm/sibling.h \
	vm/state.h \
	vm/string.c vm/string.h \
	vm/tier.c vm/tier.h \
	vm/trace.c vm/trace.h \
	vm/vm.c vm/vm.h \
	vm/watermark.c vm/watermark.h

vm_sources += \
	vm/heap/barrier.c \
	vm/heap/collect.c vm/heap/collect.h \
	vm/heap/heap.c vm/heap/heap.h \
	vm/heap/layout.c vm/heap/layout.h \
	vm/heap/mark.c \
	vm/heap/old.c \
	vm/heap/state.h \
	vm/heap/verify.c \
	vm/heap/young.c

vm_sources += \
	vm/ir/access.c vm/ir/access.h \
	vm/ir/arrange.c \
	vm/ir/body.c \
	vm/ir/bounds.c \
	vm/ir/branchless.c \
	vm/ir/cases.c \
	vm/ir/dump.c \
	vm/ir/escape.c \
	vm/ir/facts.c vm/ir/facts.h \
	vm/ir/fold.c vm/ir/fold.h \
	vm/ir/frequency.c vm/ir/frequency.h \
	vm/ir/fuse.c \
	vm/ir/hoist.c \
	vm/ir/inline.c \
	vm/ir/intrinsic.c \
	vm/ir/ir.c vm/ir/ir.def vm/ir/ir.h \
	vm/ir/liveness.c vm/ir/liveness.h \
	vm/ir/lower.c \
	vm/ir/lower_linked.c \
	vm/ir/lower_probe.c \
	vm/ir/lowering.h \
	vm/ir/osr.c \
	vm/ir/passes.h \
	vm/ir/peel.c \
	vm/ir/prune.c \
	vm/ir/range.c vm/ir/range.h \
	vm/ir/reflect.c \
	vm/ir/rewrite.c vm/ir/rewrite.h \
	vm/ir/simplify.c \
	vm/ir/sites.c vm/ir/sites.h \
	vm/ir/storage.c \
	vm/ir/validate.c

vm_sources += \
	vm/jit/analysis.c vm/jit/analysis.h \
	vm/jit/arm64.c \
	vm/jit/assembler.c vm/jit/assembler.h \
	vm/jit/compute.c \
	vm/jit/flow.c \
	vm/jit/invoke.c \
	vm/jit/jit.c vm/jit/jit.h \
	vm/jit/machine.h \
	vm/jit/objects.c \
	vm/jit/registers.c vm/jit/registers.h \
	vm/jit/shortcut.c \
	vm/jit/space.c vm/jit/space.h \
	vm/jit/translate.c \
	vm/jit/translator.h \
	vm/jit/x64.c \
	vm/jit/x64_encode.c vm/jit/x64_encode.h

vm_sources += \
	vm/message/explain.c \
	vm/message/message.h \
	vm/message/pack.c \
	vm/message/state.h \
	vm/message/trace.c \
	vm/message/unpack.c

vm_sources += \
	vm/threaded/actions.def \
	vm/threaded/emit.c \
	vm/threaded/emitter.h \
	vm/threaded/select.c \
	vm/threaded/threaded.h
