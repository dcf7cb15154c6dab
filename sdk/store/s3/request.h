/* What the files of the S3 store share: the store, and one request on behalf of a call. */
#pragma once

#include "http/call.h"
#include "store/s3/config.h"
#include "store/s3/sigv4.h"

#define NK_S3_CUSTOMER_HEADER "x-amz-server-side-encryption-customer-"
#define NK_CRC_BASE64_SIZE NK_BASE64_SIZE(4)

/* Whether content goes with its Content-MD5, which costs more CPU than all else in an upload. */
typedef enum nk_md5_need {
    NK_MD5_UNKNOWN, /* It is sent until the store has said what it is. */
    NK_MD5_NEEDLESS,
    NK_MD5_DEMANDED, /* By Object Lock, or by a store that verifies nothing else. */
} nk_md5_need;

/* What a reply's headers show. A proxy may hide them. */
typedef enum nk_s3_server {
    NK_S3_UNKNOWN_SERVER,
    NK_S3_AMAZON,
    NK_S3_MINIO,
    NK_S3_SEAWEEDFS,
    NK_S3_CEPH,
    NK_S3_MOTO,
} nk_s3_server;

enum {
    NK_S3_TERM_COUNT = 3
};

/* The values of the headers that a policy may demand of a write. Each may be NULL. */
typedef struct nk_s3_terms {
    char *values[NK_S3_TERM_COUNT];
} nk_s3_terms;

/* The terms that one of nk's own writes is tried on, in order. */
typedef enum nk_s3_choice {
    NK_S3_ACCEPTED, /* Those of the last write that got through. */
    NK_S3_OFFERED,  /* The caller's. */
    NK_S3_SHOWN,    /* The encryption that a record has. */
    NK_S3_BARE,
    NK_S3_CHOICE_COUNT,
} nk_s3_choice;

typedef struct nk_s3_policy {
    nk_s3_terms choices[NK_S3_CHOICE_COUNT];
    bool has_written;
} nk_s3_policy;

typedef struct nk_s3_store {
    nk_store base;
    nk_s3_config config;
    nk_http_service service;
    nk_signer signer;
    unsigned signer_edition; /* Of the keyring. */
    nk_md5_need md5;
    nk_s3_server server; /* The last that a reply has named. */
    nk_s3_policy policy;
    bool unpacks_objects; /* Those that are stored with gzip, unless a request takes that. */
    /* The keyring's edition, plus 1, of the last signature that the store has accepted. */
    unsigned accepted_edition;
} nk_s3_store;

typedef struct nk_s3_request nk_s3_request;

/* What an action is about. That decides its URL, and what an error code means for it. */
typedef enum nk_s3_trait {
    NK_S3_ON_BUCKET = 1 << 0,
    NK_S3_ON_UPLOAD = 1 << 1,
    NK_S3_READS_OBJECT = 1 << 2,
    NK_S3_CONDITIONAL = 1 << 3,
    NK_S3_NAMES_PARTS = 1 << 4,
    NK_S3_WRITES_CONTENT = 1 << 5,
    NK_S3_ENCRYPTED = 1 << 6, /* By the customer's key, if there is one. */
} nk_s3_trait;

/* One of S3's operations. */
typedef struct nk_s3_action {
    const char *method;
    unsigned traits;
    const char *doing;      /* For messages: "cannot <doing> <object>". */
    const char *permission; /* What a policy has to allow. */
    /* Adds what the traits do not give to `head` and `body`. May be NULL. */
    void (*compose)(nk_s3_request *request);
    /* One of these fills in the reply from a 2xx, and answers NK_TRANSIENT if that lacks anything.
     */
    nk_answer (*accept)(nk_s3_request *request);
    nk_answer (*accept_as_usual)(nk_http_request *request);
} nk_s3_action;

/* The error in a reply. Fields that the store left out are empty. */
typedef struct nk_s3_error {
    long status;
    bool from_s3, blames_credentials;
    char code[64], message[400], region[NK_S3_REGION_SIZE];
} nk_s3_error;

struct nk_s3_request {
    nk_http_request http; /* First, so that both are the state of one job. */
    nk_s3_store *store;
    const nk_s3_action *action;
    nk_condition condition;
    bool has_attributes;

    unsigned corrections; /* A bit for each that was made. */
    bool withholds_customer_key;
    nk_s3_choice choice;
    bool has_caught_up; /* With terms that were accepted while it was under way. */
    char signed_for_region[NK_S3_REGION_SIZE];
    nk_s3_error said;
};

static inline bool nk_s3_has_traits(const nk_s3_request *request, unsigned traits)
{
    return (request->action->traits & traits) == traits;
}

/* Of the reply. */
static inline const char *nk_s3_header(const nk_s3_request *request, const char *name)
{
    return nk_http_header(&request->http, name);
}

/* request.c */

extern const nk_http_dialect nk_s3_dialect;
/* As nk_http_request_for. */
nk_s3_request nk_s3_new_request(nk_s3_store *store, nk_call *call, const nk_s3_action *action);
/* A job that makes the call as that one request. */
nk_job *nk_s3_send(nk_s3_store *store, nk_call *call, const nk_s3_action *action);

/* servers.c */

nk_s3_server nk_s3_server_of(const nk_s3_request *request);
/* Tells the store what a reply shows of its server. */
void nk_s3_learn_server(nk_s3_request *request);

/* classify.c */

void nk_s3_classify(nk_http_request *http, nk_error *failure);
bool nk_s3_correct(nk_http_request *http, const nk_job *job);

/* policy.c */

/* Takes the terms that `attributes` have, if any. False if memory ran out. */
bool nk_s3_offer_terms(nk_s3_policy *policy, const char *attributes);
void nk_s3_policy_clear(nk_s3_policy *policy);
void nk_s3_add_terms(nk_s3_request *request);
/* These three are for a reply that has been classified. */
void nk_s3_learn_terms(nk_s3_request *request);
bool nk_s3_try_other_terms(nk_s3_request *request);
void nk_s3_explain_policy(const nk_s3_request *request, nk_text *cause);

/* verbs.c */

/* NULL unless the verb is one request. */
const nk_s3_action *nk_s3_action_for(nk_verb verb);

/* names.c */

bool nk_s3_must_check_name(const nk_s3_store *store, nk_verb verb);
nk_job *nk_s3_send_checking_name(nk_s3_store *store, nk_call *call);

/* listings.c */

extern const nk_s3_action nk_s3_list_records;
nk_job *nk_s3_list_parts(nk_s3_store *store, nk_call *call);
nk_job *nk_s3_find_version(nk_s3_store *store, nk_call *call);

/* examine.c */

nk_job *nk_s3_examine(nk_s3_store *store, nk_call *call);
const char *nk_s3_remedy(const nk_error *error);

/* attributes.c. `*attributes` is NULL if no option is set. */
nk_error *nk_s3_encode_attributes(const nk_object_options *options, bool has_customer_key,
                                  char **attributes);
