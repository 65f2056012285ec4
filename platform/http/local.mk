# Every build has the modules, so that it can compile and pack any program.
platform_modules += \
	platform/http/http.src platform/http/http-download.src platform/http/http-errors.src \
	platform/http/http-exchange.src platform/http/http-partial.src

if WITH_CURL
platform_sources += \
	platform/http/client.c platform/http/libcurl.c platform/http/libcurl.def platform/http/libcurl.h \
	platform/http/state.h platform/http/transfer.c
endif
