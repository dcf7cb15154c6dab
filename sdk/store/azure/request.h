/* What the files of the Azure store share: the store, and one request on behalf of a call. */
#pragma once

#include "http/call.h"
#include "store/azure/config.h"

#define NK_AZURE_METADATA "x-ms-meta-"
#define NK_AZURE_OPERATION_FIELD "nkop"
#define NK_AZURE_STAMP_FIELD "nkput"

enum {
    /* An upload id holds them, and has to fit a record. */
    NK_AZURE_MAX_ATTRIBUTES_SIZE = 4000,
    NK_BLOCK_ID_SIZE = 48 + 1,
};

typedef struct nk_azure_store {
    nk_store base;
    nk_azure_config config;
    nk_http_service service;
    nk_hmac_context hasher;
    nk_millis last_block_time;
} nk_azure_store;

typedef struct nk_azure_request nk_azure_request;

/* What an action is about. That decides its URL, and what an error code means for it. */
typedef enum nk_azure_trait {
    NK_AZURE_ON_CONTAINER = 1 << 0,
    NK_AZURE_READS_BLOB = 1 << 1,
    NK_AZURE_READS_BLOCKS = 1 << 2,
    NK_AZURE_CONDITIONAL = 1 << 3,
} nk_azure_trait;

/* One of the Blob service's operations. */
typedef struct nk_azure_action {
    const char *method;
    unsigned traits;
    const char *doing;      /* For messages: "cannot <doing> <blob>". */
    const char *permission; /* As a SAS names it. */
    /* Adds what the traits do not give to `head` and `body`. May be NULL. */
    nk_error *(*compose)(nk_azure_request *request);
    /* Fills in the reply from a 2xx, and answers NK_TRANSIENT if that lacks anything. */
    nk_answer (*accept)(nk_http_request *request);
} nk_azure_action;

struct nk_azure_request {
    nk_http_request http; /* First, so that both are the state of one job. */
    nk_azure_store *store;
    const nk_azure_action *action;
    nk_condition condition;
    bool has_attributes;
    char block_id[NK_BLOCK_ID_SIZE];
    const char *marker; /* Where a listing goes on, or NULL. */

    bool corrected_clock, renewed_token;
    char code[64]; /* Of the error in the reply. Empty unless that is Azure's own. */
};

static inline nk_azure_request *nk_azure_request_of(nk_http_request *http)
{
    return NK_CONTAINER(http, nk_azure_request, http);
}

/* request.c */

extern const nk_http_dialect nk_azure_dialect;
/* As nk_http_request_for. */
nk_azure_request nk_azure_new_request(nk_azure_store *store, nk_call *call,
                                      const nk_azure_action *action);
/* A job that makes the call as that one request. `first` is nk_http_send, or leads to it. */
nk_job *nk_azure_send(nk_azure_store *store, nk_call *call, const nk_azure_action *action,
                      nk_step *first);

/* classify.c */

void nk_azure_classify(nk_http_request *http, nk_error *failure);
bool nk_azure_correct(nk_http_request *http, const nk_job *job);

/* blocks.c */

/* For NK_CREATE, NK_SEND_PART, NK_LIST_PARTS and NK_COMPLETE. */
nk_job *nk_azure_stage(nk_azure_store *store, nk_call *call);
/* Whether the blob that the name holds is made of the blocks of the call's upload. */
extern const nk_azure_action nk_azure_find_blocks;

/* blobs.c */

/* NULL unless the verb is one request about records or objects. */
const nk_azure_action *nk_azure_action_for(nk_verb verb);
nk_job *nk_azure_find_version(nk_azure_store *store, nk_call *call);

/* examine.c */

nk_job *nk_azure_examine(nk_azure_store *store, nk_call *call);
const char *nk_azure_remedy(const nk_error *error);

/* attributes.c */

/* The error for an option that only S3 has. */
nk_error *nk_azure_refuse_option(const char *what);
/* `*attributes` is NULL if no option is set. */
nk_error *nk_azure_encode_attributes(const nk_store *store, const struct nk_object_options *options,
                                     char **attributes);
/* Writes them as they stand in an upload id. */
void nk_azure_pack_attributes(const char *attributes, nk_text *packed);
/* Adds those to a request that has no header yet. False unless they are an object's options. */
bool nk_azure_unpack_attributes(nk_azure_request *request, const char *packed);
