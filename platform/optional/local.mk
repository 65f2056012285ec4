platform_sources += \
	platform/optional/optional.c platform/optional/optional.h \
	platform/optional/source.h

if HOLD_OPTIONAL
platform_sources += platform/optional/held.c
else
platform_sources += platform/optional/shared.c
endif

# What `lang pack --static` must link in of each library.
optional_functions = \
	platform/archive/libarchive.def platform/crypto/libsodium.def platform/http/libcurl.def \
	platform/unicode/libutf8proc.def

include platform/archive/local.mk
include platform/crypto/local.mk
include platform/http/local.mk
include platform/unicode/local.mk
