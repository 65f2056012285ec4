# Every build has the modules, so that it can compile and pack any program.
platform_modules += platform/crypto/crypto.src platform/crypto/crypto-minisign.src

if WITH_SODIUM
platform_sources += \
	platform/crypto/crypto.c platform/crypto/digest.c \
	platform/crypto/libsodium.c platform/crypto/libsodium.def platform/crypto/libsodium.h
endif
