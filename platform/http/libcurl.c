/* The table of libcurl's functions, and the index of the primitives that use it. */
#include "platform/http/state.h"

Libcurl libcurl;

static bool libcurl_start(void)
{
    return libcurl.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

static const Native *const libcurl_natives[] = {client_natives, transfer_natives, NULL};

const OptionalPart libcurl_part = {&libcurl, libcurl_start, libcurl_natives};
