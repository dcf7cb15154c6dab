/* One search for credentials, and what its sources share. They run one after another. */
#pragma once

#include "store/s3/clock.h"
#include "store/s3/config.h"
#include "store/s3/credentials/keys.h"

/* What to ask STS for. All but the ARN may be NULL. */
typedef struct nk_role {
    const char *arn, *session_name, *external_id, *duration;
} nk_role;

typedef struct nk_fetch {
    const nk_s3_config *config;
    nk_clock *clock;
    nk_s3_provider *provider;
    void *provider_context;
    bool renews; /* An earlier search has found credentials. */

    nk_credentials found;
    char source[256]; /* Where they come from, for people. */
    nk_exchange exchange;
    nk_text token; /* What the current source shows its server. */
} nk_fetch;

/* Each of these jobs fills in `found`, or fails: with store_unreachable if a later try may do
 * better. What they are given has to outlive them. */

/* Takes the first source that is configured. */
nk_job *nk_chain_job(nk_fetch *fetch);
nk_job *nk_process_job(nk_fetch *fetch, const char *command);
nk_job *nk_container_job(nk_fetch *fetch);
nk_job *nk_instance_job(nk_fetch *fetch);
nk_job *nk_web_identity_job(nk_fetch *fetch, nk_role role, const char *token_file);
/* Trades the credentials in `found` for the role's. */
nk_job *nk_assume_role_job(nk_fetch *fetch, nk_role role);

/* Where those jobs send their requests. */
nk_error *nk_container_url(const nk_settings *settings, nk_text *url);
nk_error *nk_instance_url(const nk_settings *settings, nk_text *url);
nk_error *nk_sts_endpoint(const nk_s3_config *config, nk_endpoint *endpoint);

/* For the sources */

void nk_fetch_name_source(nk_fetch *fetch, const char *source);
/* Reads `token` from a file, without its last line break. Blocks. */
nk_error *nk_fetch_read_token(nk_fetch *fetch, const char *path);
/* NULL if the exchange ended in a 200. */
nk_error *nk_fetch_failure(const nk_fetch *fetch);
void nk_fetch_clear(nk_fetch *fetch);
