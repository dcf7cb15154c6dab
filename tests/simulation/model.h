/* A store in memory, with the quirks of a real one. It has no clock and no faults of its own.
 * tests/conformance holds it to what the real stores do. */
#pragma once

#include "base/error.h"
#include "store/store.h"

enum {
    MODEL_MAX_PARTS = 8,
    MODEL_MAX_RECORDS = 512,
    MODEL_PAGE_SIZE = 2,
    MODEL_MAX_UPLOADS = 512,
    MODEL_MAX_VERSIONS = 256,
};

#define MINUTE ((nk_millis)60 * 1000)
#define HOUR (60 * MINUTE)
/* How old a request's date may be. */
#define SIGNATURE_LIFE (15 * MINUTE)
/* How long blocks outlast the last one that their name has got. */
#define BLOCK_LIFE (7 * 24 * HOUR)

typedef struct quirks {
    const char *name;
    nk_answer repeated_complete;
    bool directory; /* It never resumes, and keeps the evidence of a commit until NK_TIDY. */
    bool versioned;
    bool ignores_conditions; /* All but If-Match on a PUT. */
    bool ignores_conditions_on_complete, ignores_if_match_on_complete;
    bool ignores_if_match_on_missing;
    bool never_matches; /* If-Match always fails. */
    bool encrypts;      /* Equal parts get different ETags. */
    bool complete_outruns_abort;
    bool revives_aborted, revives_completed; /* With a part that began to arrive in time. */
    bool hangup_loses_parts;                 /* In the middle of a Complete. */
    bool keeps_replaced_parts;               /* And a Complete can name them. */
    bool false_condition_aborts;
    bool one_write_a_second;
    /* Once the name has been written or deleted since Create, a conditional Complete is refused for
     * good, and any other succeeds without becoming the current version. */
    bool orders_by_create;
    /* As Azure: parts are blocks under the name, which a write of it drops, and nothing aborts. */
    bool stages_blocks;
    bool only_commits_drop_blocks; /* A put and a deletion do not. */

    /* The simulation plays these two at random, on any store. */
    bool fails_if_gone; /* A request about an upload that is gone may get a 500. */
    bool checks_no_signature;

    /* What nk makes of its Server header. */
    bool is_known_not_to_revive, is_unknown;
} quirks;

/* Whether nk takes every upload on the store. */
static inline bool is_fit(const quirks *kind)
{
    return !kind->ignores_conditions && !kind->never_matches &&
           !kind->ignores_conditions_on_complete && !kind->ignores_if_match_on_complete;
}

typedef enum store_brand {
    LIKE_DIRECTORY,
    LIKE_MINIO,
    LIKE_MINIO_UNVERSIONED,
    LIKE_OLD_MINIO,
    LIKE_SEAWEEDFS,
    LIKE_AWS,
    LIKE_AWS_WITH_KMS,
    LIKE_R2,
    LIKE_MINIO_BEHIND_A_PROXY,
    /* These break the promises of store.h. */
    LIKE_CEPH,
    LIKE_MOTO,
    LIKE_HIDDEN_CEPH,
    LIKE_GOOGLE,
    /* These have seeds of their own. */
    LIKE_AZURE,
    LIKE_AZURE_UNVERSIONED,
    LIKE_AZURITE,
    BRAND_COUNT,
} store_brand;

extern const quirks quirks_of[BRAND_COUNT];
/* As a client has them before its first reply. */
nk_capabilities model_capabilities(const quirks *kind);

typedef struct model_part {
    const char *etag, *bytes;
    nk_digest checksum;
    uint64_t length;
    const struct model_part *replaced;
} model_part;

typedef enum upload_state {
    UPLOAD_OPEN,
    UPLOAD_ABORTED,
    UPLOAD_PUBLISHED,
} upload_state;

typedef struct model_upload {
    const char *id, *name, *operation_id, *attributes;
    nk_checksum checksum;
    upload_state state;
    model_part parts[MODEL_MAX_PARTS];
    unsigned held;          /* A bit for each part that takes up room. */
    size_t versions_before; /* Its Create. */
    nk_millis staged_at;    /* Its Create, or its last part. */
    unsigned begun;         /* By the model's serial. */
    bool abort_answered, tidied, spoiled, lost_parts;
    bool is_blocks; /* Its state then says only whether it is listed. */
    bool jammed;    /* Each part and each Complete is refused for its name. */
    bool destroyed; /* It was aborted by an outsider, or by a refusal. */
    bool revived;   /* After it was published. */
} model_upload;

typedef struct model_version {
    const char *name, *id;
    const char *etag;           /* NULL for a deletion. */
    const model_upload *upload; /* NULL for a put's or an outsider's. */
    const char *stamp, *operation_id;
    const void *sender; /* Of a put. */
    nk_checksum checksum;
    model_part parts[MODEL_MAX_PARTS];
    size_t part_count;
    nk_millis written_at;
    unsigned begun;
    const struct model_version *overtaken_by; /* It has never been the current version. */
} model_version;

typedef struct model_record {
    const char *name, *body, *etag;
    nk_millis written_at;
} model_record;

typedef struct model {
    const quirks *quirks;
    nk_millis now; /* Since 1970. */
    size_t page_size;
    bool takes_any_date;
    /* As Ceph does, it says 200 to a Complete of an upload that is gone, if the name holds equal
     * parts from anyone. */
    bool confirms_equal_parts;
    unsigned serial;
    struct model_block *blocks;
    size_t record_count, upload_count, version_count;
    model_record records[MODEL_MAX_RECORDS];
    model_upload uploads[MODEL_MAX_UPLOADS];
    model_version versions[MODEL_MAX_VERSIONS];
} model;

/* A copy of a call, which may outlive it. */
typedef struct model_request {
    nk_verb verb;
    const char *name, *upload_id, *operation_id, *body, *attributes, *stamp, *cursor;
    void *sender;
    nk_millis date;
    nk_checksum checksum;
    nk_condition condition;
    unsigned part_number;
    model_part part;
    uint64_t offset; /* Of a range, whose length is the part's. */
    const char *part_etags[MODEL_MAX_PARTS];
    size_t part_count;
    /* When it began to arrive. */
    bool admitted; /* Its upload was open. */
    bool expired;
} model_request;

typedef struct model_response {
    nk_answer answer;
    nk_fate fate;
    nk_reason reason;
    const char *etag, *version_id, *upload_id, *body, *stamp;
    const char *part_etags[MODEL_MAX_PARTS];
    model_record listed[MODEL_PAGE_SIZE];
    const char *next;
    nk_millis age, retry_after, listed_at, written_at, store_time;
    uint64_t size;
    bool ours, may_have_dropped;
} model_response;

model *model_new(store_brand brand);
void model_free(model *self);
/* Memory that lasts as long as the model, and that no test makes fail. */
void *model_allocate(model *self, size_t size);
const char *model_keep(model *self, const char *string);

/* A request takes time, and others may be served between these two. */
void model_admit(model *self, model_request *request);
model_response model_serve(model *self, const model_request *request);

/* These give NULL if there is none. */
const model_record *model_find_record(const model *self, const char *name);
model_upload *model_find_upload(model *self, const char *id);
const model_version *model_current(const model *self, const char *name);
const model_version *model_replaced_by(const model *self, const model_version *version);
const model_version *model_version_of(const model *self, const model_upload *upload);

uint64_t model_size_of(const model_version *version);
bool model_meets(nk_condition condition, const char *etag);
/* What a Complete of an open upload would be answered now. */
nk_answer model_would_answer(const model *self, const model_upload *upload,
                             const model_request *complete);
bool model_has_parts(const model_upload *upload, const model_request *complete);
bool is_swap_to(const model_request *request, const char *state);
const char *model_answer_name(nk_answer answer);

/* What others than nk do. */
void model_put(model *self, const char *name);
/* The copy keeps the metadata. */
void model_copy(model *self, const char *from, const char *to);
void model_delete(model *self, const char *name);
void model_destroy(model_upload *upload);
/* Drops the blocks that have outlasted BLOCK_LIFE. */
void model_collect_blocks(model *self);
/* What a store that `hangup_loses_parts` may do in place of a Complete. */
void model_lose_parts(model_upload *upload, bool jams);

/* translate.c: between nk_store and the model. Both fail as a store's job does. */
nk_error *model_request_from(model *self, const nk_call *call, model_request *request);
nk_error *model_reply_to(nk_call *call, const model_request *request,
                         const model_response *response);
