# Every build has the modules, so that it can compile and pack any program.
platform_modules +=

if WITH_CURL
platform_sources += \
	platform/http/libcurl.c platform/http/libcurl.def platform/http/libcurl.h
endif
