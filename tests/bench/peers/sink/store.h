/* The S3 calls of an upload, on objects that have a size and metadata but no content. It checks
 * conditions, but neither signatures nor checksums. Safe from any thread. */
#pragma once

#include "http.h"

/* Whether the request is for one of nk's records, the only objects that keep their content. */
bool store_is_for_record(const request *request);
handler store_handle;
/* Prints as JSON how many requests came, and what they sent and published apart from records. */
void store_report(FILE *out);
