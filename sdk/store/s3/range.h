#pragma once

#include "store/s3/request.h"

/* For NK_READ_RANGE. */
extern const nk_s3_action nk_s3_read_range;
