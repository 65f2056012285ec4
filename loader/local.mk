format_sources += \
	loader/link/bind.c \
	loader/link/border.c \
	loader/link/calls.c loader/link/calls.h \
	loader/link/conform.c \
	loader/link/interfaces.c loader/link/interfaces.h \
	loader/link/link.c loader/link/link.h \
	loader/link/optional.c loader/link/optional.def loader/link/optional.h \
	loader/link/program.h \
	loader/link/recall.c \
	loader/link/refusal.c \
	loader/link/rights.c loader/link/rights.h \
	loader/link/scope.c loader/link/scope.h \
	loader/link/state.h \
	loader/link/stated.c loader/link/stated.def loader/link/stated.h \
	loader/link/type.c loader/link/type.h \
	loader/link/walk.c \
	loader/link/wish.c loader/link/wish.h

format_sources += \
	loader/unit/c_types.def \
	loader/unit/check.c \
	loader/unit/code.c loader/unit/code.h \
	loader/unit/embedded.h \
	loader/unit/file.c loader/unit/file.h \
	loader/unit/format.h \
	loader/unit/instructions.def \
	loader/unit/lazy.c loader/unit/lazy.h \
	loader/unit/limits.h \
	loader/unit/listing.c loader/unit/listing.h \
	loader/unit/c_text.c loader/unit/c_text.h \
	loader/unit/marks.c loader/unit/marks.h \
	loader/unit/notes.c loader/unit/notes.h \
	loader/unit/read.c \
	loader/unit/signature.c loader/unit/signature.h \
	loader/unit/unit.h \
	loader/unit/variant.c loader/unit/variant.h \
	loader/unit/verify.c loader/unit/verify.h \
	loader/unit/verify_state.h \
	loader/unit/verify_types.c \
	loader/unit/version.c \
	loader/unit/write.c

loader_sources += \
	loader/roots/archive.c loader/roots/archive.h \
	loader/roots/lent.c loader/roots/lent.h \
	loader/roots/manifest.c loader/roots/manifest.h \
	loader/roots/packages.c loader/roots/packages.h \
	loader/roots/permit.c loader/roots/permit.h \
	loader/roots/reach.c loader/roots/reach.h \
	loader/roots/root.c loader/roots/root.h \
	loader/roots/tally.c loader/roots/tally.h \
	loader/roots/tar.c loader/roots/tar.h
