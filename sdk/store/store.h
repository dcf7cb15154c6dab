/* The seam between the protocol and a store.
 *
 * A call is data: a verb, what it is about, and that verb's own arguments. A store makes each call
 * once, and replies with an answer and a fate. The answer is what the store said, and the fate is
 * whether the call can still take effect. Retrying and deciding are left to the layers above. */
#pragma once

#include "base/bytes.h"
#include "base/checks.h"
#include "runtime/timers.h"
#include <nk/job.h>

/* Each line gives the verb's arguments in nk_call, its member of nk_reply, and its answers other
 * than NK_OK. Any verb may also get NK_REFUSED or NK_TRANSIENT, and a call with a `date`
 * NK_EXPIRED. */
typedef enum nk_verb {
    /* Records: the small objects under .nk/. */
    NK_READ,         /* -> record. NK_MISSING. */
    NK_SWAP,         /* swap -> record, with its ETag alone. NK_CONDITION_FAILED. */
    NK_LIST_RECORDS, /* list -> page. The name is a folder, with its last slash. */

    /* Staging. All but the first and the last are about `upload_id`, and answer NK_MISSING if that
     * upload is gone. */
    NK_CREATE,     /* create -> upload_id. */
    NK_SEND_PART,  /* send_part -> part. */
    NK_LIST_PARTS, /* list_parts -> part_etags. An open upload without parts may be NK_MISSING. */
    NK_COMPLETE,   /* complete -> object. NK_CONDITION_FAILED, NK_BAD_PART, NK_DEAD. */
    NK_SPOIL,      /* Makes an open upload dead at one instant. It stays listed until its abort. */
    NK_ABORT,
    NK_TIDY,  /* Removes what a published upload has left. Never NK_MISSING. */
    NK_SWEEP, /* Removes what interrupted aborts have left. */

    /* Objects. */
    NK_HEAD,         /* look -> object. NK_MISSING. */
    NK_FIND_VERSION, /* look -> object: an older version that the upload published. NK_MISSING. */
    NK_PUT,          /* put -> object. NK_CONDITION_FAILED. */
    NK_READ_RANGE,   /* range -> range. NK_MISSING, also if the object is too short. */

    NK_EXAMINE, /* examine. NK_MISSING if its findings make the doctor's other checks pointless. */
} nk_verb;

enum {
    NK_VERB_COUNT = NK_EXAMINE + 1
};

/* Arguments */

/* With neither field set, the name must be free. */
typedef struct nk_condition {
    bool overwrite;
    const char *if_match;
} nk_condition;

/* Part numbers count from 1, so parts[i] is number i + 1. */
typedef struct nk_part {
    nk_digest digest;
    char *etag;
} nk_part;

typedef struct nk_swap_arguments {
    const char *body;
    const char *if_match; /* NULL if the record must not exist. */
} nk_swap_arguments;

typedef struct nk_create_arguments {
    const char *operation_id; /* Kept with the object, so that NK_HEAD can recognise it. */
    const char *attributes;   /* From encode_attributes, or NULL. */
    nk_checksum checksum;
} nk_create_arguments;

typedef struct nk_part_arguments {
    unsigned number;
    nk_span span;
    const nk_digest *digest; /* Of the span, or NULL. The store may ignore it. */
} nk_part_arguments;

typedef struct nk_complete_arguments {
    const nk_part *parts;
    size_t part_count;
    nk_checksum checksum;
    nk_condition condition;
} nk_complete_arguments;

typedef struct nk_look_arguments {
    const char *operation_id; /* With the call's `upload_id`, or both NULL. */
    bool only_looking;        /* The caller need not be able to write the name. */
} nk_look_arguments;

typedef struct nk_put_arguments {
    nk_span span;
    nk_digest digest;       /* Of the span. */
    const char *if_match;   /* NULL if the name must be free. */
    const char *attributes; /* From encode_attributes, or NULL. */
    const char *stamp;      /* One line of ASCII to keep with the object. */
} nk_put_arguments;

typedef struct nk_range_arguments {
    uint64_t offset, length; /* Not empty. */
    char *into;              /* Gets the bytes. It may be written to whatever the answer. */
    const char *version_id;  /* NULL for the current one. A store without versions ignores it. */
} nk_range_arguments;

/* Replies. Their times are by the store's clock, and 0 if unknown. */

typedef enum nk_answer {
    NK_TRANSIENT, /* No answer, or one that may differ next time. */
    NK_REFUSED,   /* Repeating the call will not help. */
    NK_OK,
    NK_MISSING,
    NK_CONDITION_FAILED,
    NK_BAD_PART,
    NK_DEAD,    /* The upload has not been published, and no Complete of it will ever succeed. */
    NK_EXPIRED, /* The store has refused the call's own date as too old. */
} nk_answer;

typedef enum nk_fate {
    NK_IN_DOUBT, /* It may have taken effect, and may yet. A 5xx is no better than silence. */
    NK_NOT_SENT,
    NK_SETTLED, /* Unless the answer is NK_OK, the call will never have an effect. */
} nk_fate;

typedef struct nk_stored_record {
    char *body, *etag;
    nk_millis age; /* Since its last write. Never too high. */
} nk_stored_record;

enum {
    NK_PAGE_SIZE = 1000,
    NK_REQUEST_ID_SIZE = 128,
};

typedef struct nk_listed {
    char *name; /* Within the folder. */
    nk_millis written_at;
} nk_listed;

typedef struct nk_page {
    nk_listed *items;
    size_t count;
    nk_millis listed_at;
    char *next; /* The next page's cursor. NULL for the last. */
} nk_page;

typedef struct nk_part_etags {
    char **items; /* NULL where the store has no such part. */
    size_t count;
} nk_part_etags;

typedef struct nk_object {
    char *etag, *version_id;
    /* The rest come only from a look. */
    uint64_t size;
    nk_millis written_at;
    char *stamp;
    bool ours; /* The call's upload published it. */
} nk_object;

typedef struct nk_range {
    char *etag; /* Of the object that the bytes came from. */
} nk_range;

/* A zeroed reply claims nothing, so it is also right for a call that was cancelled midway. */
typedef struct nk_reply {
    nk_answer answer;
    nk_fate fate;
    /* With NK_TRANSIENT and NK_REFUSED, and with the NK_MISSING of a store that would not list its
     * versions. */
    nk_error *error;
    nk_millis retry_after; /* With NK_TRANSIENT: how long the store asked to be left alone. */
    bool throttled;        /* With NK_TRANSIENT: the store says that it gets too many requests. */
    nk_millis store_time;  /* When the store answered. Never too high. */
    /* With a refusal of NK_COMPLETE: whoever answered may abort an upload as it refuses. */
    bool may_have_dropped;
    /* With a refusal of NK_HEAD: there is an object, under an encryption key that nk lacks. */
    bool is_locked_out;
    /* For the log, from a store that has them. */
    int status;
    char request_id[NK_REQUEST_ID_SIZE];
    union { /* The verb's own, which is zeroed unless the answer is NK_OK. */
        nk_stored_record record;
        nk_page page;
        char *upload_id;
        nk_part part;
        nk_part_etags part_etags;
        nk_object object;
        nk_range range;
    };
} nk_reply;

typedef struct nk_call {
    nk_verb verb;
    const char *name; /* Within the store. */
    const char *upload_id;
    /* If set, the call is signed as of then, or as of now if that is earlier. It needs a store with
     * `date`. */
    nk_millis date;
    union { /* The verb's own. */
        nk_swap_arguments swap;
        struct {
            const char *cursor; /* NULL for the first page. */
        } list;
        nk_create_arguments create;
        nk_part_arguments send_part;
        struct {
            size_t count; /* Of ETags to give, from part 1 on. 0 unless the store `resumes`. */
        } list_parts;
        nk_complete_arguments complete;
        nk_look_arguments look;
        nk_put_arguments put;
        nk_range_arguments range;
        struct {
            nk_checks *checks;
            bool holds_records; /* The store is its own ledger. */
        } examine;
    };
    nk_reply reply;
} nk_call;

/* Stores */

/* A store refuses a verb that it lacks, with store_unsupported. */
typedef struct nk_capabilities {
    bool resumes;      /* A late part cannot change what is published, so owners may change. */
    bool puts;         /* It has NK_PUT. */
    bool tidies;       /* It has NK_TIDY and NK_SWEEP, and needs them. */
    bool checks_names; /* NK_HEAD refuses a name that cannot be written, such as a folder's. */
    bool is_near;      /* A call costs no round trip. */
    bool guards_names; /* It needs no proof that NK_COMPLETE enforces its condition. */
    bool spoils;       /* It has NK_SPOIL. Its NK_ABORT, too, stops a Complete that is under way. */
    /* A part that comes with its digest is not hashed again. This may change with any reply. */
    bool takes_digests;
    /* A late part can bring a completed upload back. A store may clear this once a reply shows it
     * what it is talking to. */
    bool may_revive;
    /* Of two overlapping writes of a name, the one that began later may win, and not the one that
     * was completed later. */
    bool may_order_by_create;
    /* Any write of a name ends all uploads that are open on it, and no upload loses a part in
     * another way. One that has ended still takes parts, so only NK_LIST_PARTS shows that it has.
     */
    bool drops_on_write;
    bool cannot_abort;  /* It lacks NK_ABORT, and drops an upload after `staging_life`. */
    bool repeats_empty; /* Each Complete of empty content publishes, also if its upload is gone. */
    bool succeeds_once; /* Only the Complete that publishes is answered NK_OK. */
} nk_capabilities;

typedef struct nk_limits {
    uint64_t min_part_size; /* The last part may be smaller. */
    uint64_t max_part_size, max_put_size;
    size_t max_parts;
    size_t batch_parts; /* How many of a set's parts are staged together. 0 for the default. */
    /* Less content than this is sent without a claim, which saves a round trip. A crash can then
     * leave a part that no record names, so it is 0 unless the store can expire old uploads. */
    uint64_t short_path_size;
    nk_millis staging_life; /* With `cannot_abort`: from the last part that its name has got. */
} nk_limits;

typedef struct nk_store nk_store;

/* What all stores of one kind share. Only `call` does I/O, and the others suit any thread. */
typedef struct nk_store_kind {
    /* A job that fills in the zeroed `call->reply`. It fails only if it is cancelled, memory runs
     * out or the span cannot be read. The call and all that it points to outlive the job. */
    nk_job *(*call)(nk_store *store, nk_call *call);
    /* The date that a call would be signed with now. For the loop's thread. It is NULL, or gives
     * 0, if signatures have no date and so never expire. */
    nk_millis (*date)(const nk_store *store, const nk_job *job);
    /* Refuses a name that this store cannot hold, beyond what nk_check_name does. What depends on
     * the server is left to NK_CREATE and NK_PUT. */
    nk_error *(*check_name)(const nk_store *store, const char *name);
    /* Checks an object's options, and writes them as one string that is equal for equal options,
     * or NULL if none is set. A store that keeps only bytes refuses them. */
    nk_error *(*encode_attributes)(const nk_store *store, const struct nk_object_options *options,
                                   char **attributes);
    /* Shows the store an upload's attributes, in case its policy demands some of them of records
     * too. For the loop's thread. False if memory ran out. May be NULL. */
    bool (*offer_attributes)(nk_store *store, const char *attributes);
    /* What a person can do about one of this store's errors, as a string literal. */
    const char *(*remedy)(const nk_error *error);
    void (*close)(nk_store *store);

    const char *name;       /* Such as "S3". A store and its ledger have the same. */
    const char *probe_name; /* An upload to it that is never completed stays under .nk/. */
    const char *false_etag; /* It is well formed, and no record has it. */
} nk_store_kind;

struct nk_store {
    const nk_store_kind *kind;
    nk_capabilities can;
    nk_limits limits;
    unsigned max_attempts;      /* For a request, by the store's own settings. Or 0. */
    const char *label;          /* For messages. */
    const char *address;        /* UTF-8, without the endpoint, and alike for all spellings. */
    const char *server;         /* Such as "MinIO", once a reply has shown it. A literal. */
    struct nk_traffic *traffic; /* The client's, for request.h. */
};

/* As nk_client_open has it. `options` have this release's size, or are NULL. */
nk_error *nk_store_open(nk_store **store, const char *location, const nk_client_options *options);

/* Such as "send_part", for the log and for errors. */
const char *nk_verb_name(nk_verb verb);
/* Frees the reply, and zeroes it. */
void nk_reply_clear(nk_call *call);
/* False if memory ran out. */
bool nk_page_add(nk_page *page, const char *name, nk_millis written_at);

/* ETags cross this seam without quotes. */
bool nk_is_etag(const char *text);
/* Copies one as a caller gave it, with or without quotes. */
nk_error *nk_copy_etag(char **etag, const char *given);
/* `etag` is that of the object, or NULL if the name is free. */
bool nk_condition_holds(nk_condition condition, const char *etag);
