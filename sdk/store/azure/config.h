/* Where a container is, and who its client is. It does not change once the store is open. */
#pragma once

#include "http/endpoint.h"
#include "http/keyring.h"

typedef struct nk_azure_config {
    nk_text label;   /* "az://container[/prefix]" */
    nk_text address; /* "az://container@account[/prefix]" */
    nk_text account, container;
    nk_text prefix; /* Empty, or ends with a slash. */
    nk_endpoint endpoint;
    nk_text origin; /* "scheme://host" */
    json_t *environment;
    char *ca_bundle;

    /* With neither of these, it asks for tokens. */
    nk_text key;        /* The account's, as bytes. */
    nk_text sas;        /* As a query. */
    const char *source; /* Of whichever is set. A literal. */
} nk_azure_config;

/* Fills in a zeroed `config`, which has to be cleared after a failure too. */
nk_error *nk_azure_config_load(nk_azure_config *config, const char *location,
                               const nk_client_options *options);
void nk_azure_config_clear(nk_azure_config *config);

/* NULL if it is unset or empty. */
static inline const char *nk_azure_variable(const nk_azure_config *config, const char *name)
{
    return nk_property(config->environment, name);
}

/* Why Azure would not keep a blob under this name or prefix as it is, or NULL. */
const char *nk_azure_name_fault(const char *name);

/* tokens.c: a search for the keyring, whose config is this one. */
nk_job *nk_azure_token_job(nk_fetch *fetch);
