format_sources += loader/link/optional.c loader/link/optional.def loader/link/optional.h
stdlib_modules += stdlib/optional.src

platform_sources += \
	platform/optional/optional.c platform/optional/optional.h \
	platform/optional/source.h

if HOLD_OPTIONAL
platform_sources += platform/optional/held.c
else
platform_sources += platform/optional/shared.c
endif

include platform/archive/local.mk
include platform/crypto/local.mk
include platform/http/local.mk
include platform/unicode/local.mk
