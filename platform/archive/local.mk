# Every build has the modules, so that it can compile and pack any program.
platform_modules +=

if WITH_ARCHIVE
platform_sources += \
	platform/archive/libarchive.c platform/archive/libarchive.def platform/archive/libarchive.h
endif
