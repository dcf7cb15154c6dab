#pragma once

#include <nk/nk.h>

/* None of them has a control character, so they are fit for a header. */
typedef struct nk_credentials {
    char *key_id, *secret;
    char *token; /* NULL unless they are temporary. */
} nk_credentials;

/* Fills in zeroed `credentials`, which have to be cleared after a failure too. */
nk_error *nk_credentials_from_environment(nk_credentials *credentials);
/* Wipes them. */
void nk_credentials_clear(nk_credentials *credentials);
