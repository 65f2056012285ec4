# Every build has the modules, so that it can compile and pack any program.
platform_modules +=

if WITH_SODIUM
platform_sources += \
	platform/crypto/libsodium.c platform/crypto/libsodium.def platform/crypto/libsodium.h
endif
