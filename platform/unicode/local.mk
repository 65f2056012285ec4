# Every build has the modules, so that it can compile and pack any program.
platform_modules +=

if WITH_UTF8PROC
platform_sources += \
	platform/unicode/libutf8proc.c platform/unicode/libutf8proc.def platform/unicode/libutf8proc.h
endif
