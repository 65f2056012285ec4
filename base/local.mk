base_sources += \
	base/arena.c base/arena.h \
	base/assert.h \
	base/bulk.h \
	base/compact.h \
	base/cpu.c base/cpu.h \
	base/hash.c base/hash.h \
	base/lock.h \
	base/memory.c base/memory.h \
	base/number.c base/number.h \
	base/scan.c base/scan.h \
	base/scan_portable.c \
	base/table.c base/table.h \
	base/text.c base/text.h \
	base/utf8.c base/utf8.h \
	base/word.h
