/* One S3 request on behalf of a call, from its making to the reply that it gives. */
#pragma once

#include "http/exchange.h"
#include "store/s3/config.h"
#include "store/s3/sigv4.h"
#include "store/s3/xml.h"
#include "store/store.h"

typedef struct nk_s3_store {
    nk_store base;
    nk_s3_config config;
    nk_credentials credentials;
    nk_signer signer;
} nk_s3_store;

typedef struct nk_s3_request nk_s3_request;

/* What an action is about. That decides its URL, and what an error code means for it. */
typedef enum nk_s3_trait {
    NK_S3_ON_BUCKET = 1 << 0,
    NK_S3_ON_UPLOAD = 1 << 1,
    NK_S3_READS_OBJECT = 1 << 2,
    NK_S3_CONDITIONAL = 1 << 3,
    NK_S3_SENDS_SPAN = 1 << 4,
    NK_S3_NAMES_PARTS = 1 << 5,
} nk_s3_trait;

/* One of S3's operations. */
typedef struct nk_s3_action {
    const char *method;
    const char *content_type; /* NULL if it sends no body. */
    unsigned traits;
    const char *doing;      /* For messages: "cannot <doing> <object>". */
    const char *permission; /* What a policy has to allow. */
    /* Adds what the traits do not give. May be NULL. */
    void (*compose)(nk_s3_request *request);
    /* Fills in the reply from a 2xx, and answers NK_TRANSIENT if that lacks anything. */
    nk_answer (*accept)(nk_s3_request *request);
} nk_s3_action;

struct nk_s3_request {
    nk_s3_store *store;
    nk_call *call;
    const nk_s3_action *action;

    nk_sigv4_request head;
    nk_text body;
    nk_exchange exchange;
    nk_xml *document; /* The reply's body, if that is XML. */
    bool no_memory;
};

/* A job that makes the request once and fills in its call's reply, as far as it is known even if
 * the job fails. `request` has to outlive the job. */
nk_job *nk_s3_request_job(nk_s3_request *request);
/* The same, for a request that the job itself holds. */
nk_job *nk_s3_call_job(nk_s3_store *store, nk_call *call, const nk_s3_action *action);
void nk_s3_request_clear(nk_s3_request *request);
