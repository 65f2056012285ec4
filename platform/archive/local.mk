# Every build has the modules, so that it can compile and pack any program.
platform_modules += \
	platform/archive/archive-conduit.src \
	platform/archive/archive-entries.src \
	platform/archive/archive-errors.src \
	platform/archive/archive-streams.src \
	platform/archive/archive-unpack.src \
	platform/archive/archive.src \
	platform/archive/entry_names.src

if WITH_ARCHIVE
platform_sources += \
	platform/archive/charset.h \
	platform/archive/conduit.c platform/archive/conduit.h \
	platform/archive/decode.c \
	platform/archive/encode.c \
	platform/archive/expand.c platform/archive/expand.h \
	platform/archive/libarchive.c platform/archive/libarchive.def platform/archive/libarchive.h \
	platform/archive/unpack.c
if WIN32
platform_sources += platform/win32/charset.c
else
platform_sources += platform/posix/charset.c
endif
endif
