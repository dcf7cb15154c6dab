#include "cast.h"

const struct cast cast = {
    "s3://bucket/prefix", "AWS_ENDPOINT_URL", "up/1", {{.etag = "one"}, {.etag = "<two>"}}};
