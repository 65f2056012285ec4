/* How primitives call libcurl; see platform/optional/optional.h. */
#ifndef PLATFORM_HTTP_LIBCURL_H
#define PLATFORM_HTTP_LIBCURL_H

/* Its checks are macros with the names of functions, which could not be members of the table. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "platform/optional/optional.h"

typedef struct {
#define FUNCTION OPTIONAL_POINTER
#include "platform/http/libcurl.def"
#undef FUNCTION
} Libcurl;

extern Libcurl libcurl;

#endif
