# Every build has the modules, so that it can compile and pack any program.
platform_modules += \
	platform/unicode/unicode.src

if WITH_UTF8PROC
platform_sources += \
	platform/unicode/case.c \
	platform/unicode/category.c \
	platform/unicode/grapheme.c \
	platform/unicode/libutf8proc.c platform/unicode/libutf8proc.def platform/unicode/libutf8proc.h \
	platform/unicode/normal.c \
	platform/unicode/unicode.h
endif
