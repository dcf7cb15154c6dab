#pragma once

#include "store/s3/request.h"

/* For NK_LIST_RECORDS. */
extern const nk_s3_action nk_s3_list_records;

/* The plain text of a key in a page of any listing. NULL if memory ran out. */
char *nk_s3_decode_key(const nk_xml *page, const char *key);
