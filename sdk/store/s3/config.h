/* Where a store is: its URL, and the endpoint and region that the environment gives. */
#pragma once

#include "base/text.h"
#include <nk/nk.h>

enum {
    NK_S3_MAX_KEY_LENGTH = 1024
};

typedef struct nk_s3_config {
    nk_text label;  /* "s3://bucket[/prefix]" */
    nk_text prefix; /* Empty, or ends with a slash. */
    nk_text region;
    nk_text origin; /* "scheme://host" */
    nk_text host;   /* With the port, unless that is the scheme's own. */
    nk_text root;   /* The bucket's path, not encoded. Empty if the host names the bucket. */
} nk_s3_config;

/* Fills in a zeroed `config`, which has to be cleared after a failure too. */
nk_error *nk_s3_config_load(nk_s3_config *config, const char *url);
void nk_s3_config_clear(nk_s3_config *config);

/* An environment variable, or NULL if it is unset or empty. */
const char *nk_s3_variable(const char *name);
