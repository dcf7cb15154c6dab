/* Operating a store: listing, reaping, reading back, checking the set-up, metrics and the log.
 *
 * The rules at the top of nk.h hold here too. nk_list, nk_reap, nk_get, nk_verify and nk_doctor
 * block. Each has a _start form that returns at once, with an operation for the caller to release.
 * Only that form uses on_ready and on_free. */
#ifndef NK_OPERATE_H
#define NK_OPERATE_H

#include <nk/nk.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Listing and reaping. Each makes one pass over the ledger, a page at a time, in constant memory.
 * A record that cannot be used goes to on_key, and is counted and skipped. */

/* What a reap did to a key. Later releases may add deeds. */
typedef enum nk_deed {
    NK_DEED_NONE = 0,
    NK_DEED_FINISHED = 1, /* A decided commit was completed. */
    NK_DEED_GAVE_UP = 2,  /* A dead upload was given up, and its parts aborted. */
    NK_DEED_ABORTED = 3,  /* Parts that an earlier give-up or fence had left were aborted. */
    NK_DEED_WITHDREW = 4, /* A decided commit that could not finish was withdrawn. */
    NK_DEED_RETIRED = 5,  /* A key that someone had begun to retire is now retired. */
} nk_deed;

/* The constant's name in lower case, such as "gave_up". */
NK_API const char *nk_deed_name(nk_deed deed);

/* One key, as a pass found it. Valid until the callback returns. Later releases may add fields. */
typedef struct nk_sighting {
    /* After the deed, if there was one. NULL if the record cannot be read. */
    const nk_status *status;
    /* What kept the record from being read or reaped, or NULL. If it has an nk_error_settles_at,
     * the key only waits for that time. */
    const nk_error *error;
    /* The time since the last write before this pass. It may be too low, on a server by 2 s. */
    nk_duration age;
    /* What a reap did, or in a dry run would do. */
    nk_deed deed;
} nk_sighting;

/* Returns false to end the pass early, which is no error. It runs on a thread of its own, one call
 * at a time and in no order of keys, and may block. The result waits for it to return. */
typedef bool nk_on_key(void *user_data, const nk_sighting *sighting);

/* What a pass found. Begin it with NK_TALLY_INIT: only the fields that fit are written. */
typedef struct nk_tally {
    size_t size;
    uint64_t listed, read; /* Records. A pass reads only those that may concern it. */
    uint64_t failed;       /* Sightings with an error, but for those that only wait. */
    /* The rest are for a reap. First its deeds: */
    uint64_t finished, gave_up, aborted;
    uint64_t live;              /* Left alone, since their lease has not run out. */
    uint64_t waiting;           /* Not dead for long enough, or waiting for a settling time. */
    uint64_t withdrew, retired; /* Deeds too. */
    uint64_t staged;            /* Left alone, since their staging is kept. */
} nk_tally;
#define NK_TALLY_INIT .size = sizeof(nk_tally)

typedef struct nk_list_options {
    size_t size;
    /* Called for each key. */
    nk_on_key *on_key;
    /* Show only keys in this state, and records that cannot be read. NK_INCOMPLETE and
     * NK_COMMITTING skip the records that a reap has found settled. Default: all but NK_FORGOTTEN.
     */
    nk_state state;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
    /* Show only keys that begin with these bytes, and records that cannot be read. It saves no
     * reads. It is copied. Default: all. */
    const char *prefix;
} nk_list_options;
#define NK_LIST_OPTIONS_INIT .size = sizeof(nk_list_options)

/* Calls on_key for each key, and writes nothing. A key that is written meanwhile may be missed or
 * seen twice. `options` and `tally` may be NULL. An error leaves `tally` as it was. */
NK_API NK_MUST_USE nk_error *nk_list(nk_client *client, const nk_list_options *options,
                                     nk_tally *tally);
NK_API NK_MUST_USE nk_error *nk_list_start(nk_client *client, const nk_list_options *options,
                                           nk_op **op);

typedef struct nk_reap_options {
    size_t size;
    /* Called for each key with a deed or an error. */
    nk_on_key *on_key;
    /* How long a dead upload is left for a resume: from the end of its lease, or from its last
     * write if its owner is a dead process on this host. NK_NO_TIME for no wait. Default: 24 h. */
    nk_duration older_than;
    /* Only say what would be done. */
    bool dry_run;
    /* Also read the records that were settled at the last pass and have not changed. */
    bool full;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
    /* Also give up kept stagings that are older than `older_than`. A database may depend on one. */
    bool staged;
} nk_reap_options;
#define NK_REAP_OPTIONS_INIT .size = sizeof(nk_reap_options)

/* Completes the commits that dead uploads had decided, withdraws those that cannot finish, and
 * aborts the parts of all other dead uploads, but for kept stagings. It touches only uploads that a
 * record names. It may run beside uploads and other reaps, and be stopped at any point. A key that
 * it cannot settle is counted in `waiting` or `failed`, and does not fail the call. `options` and
 * `tally` are as for nk_list. */
NK_API NK_MUST_USE nk_error *nk_reap(nk_client *client, const nk_reap_options *options,
                                     nk_tally *tally);
NK_API NK_MUST_USE nk_error *nk_reap_start(nk_client *client, const nk_reap_options *options,
                                           nk_op **op);

/* As nk_op_result, for a list or a reap. */
NK_API NK_MUST_USE nk_error *nk_op_tally(nk_op *op, nk_tally *tally);

/* Reading back */

typedef struct nk_get_options {
    size_t size;
    /* Replace regular files that are there, and keep their modes. */
    bool overwrite;
    /* With a NULL path: where one object is written, in order. It is duplicated. */
    int fd;
    /* Ranges in flight at once, up to 256. Default: 8, and 32 for a set. */
    unsigned concurrency;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    void *user_data;
    nk_on_progress *on_progress;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_get_options;
#define NK_GET_OPTIONS_INIT .size = sizeof(nk_get_options)

/* Downloads what the key published, and checks it against the receipt. An object becomes the file
 * `path`, and a set the files in the folder `path`. Nothing appears there until all of it is
 * checked. What goes to a descriptor is good only if the call succeeds. It writes nothing to the
 * store. One to a path counts among the client's max_uploads. `options` may be NULL, and `receipt`
 * is as for nk_upload. */
NK_API NK_MUST_USE nk_error *nk_get(nk_client *client, const char *key, const char *path,
                                    const nk_get_options *options, nk_receipt **receipt);
NK_API NK_MUST_USE nk_error *nk_get_start(nk_client *client, const char *key, const char *path,
                                          const nk_get_options *options, nk_op **op);

/* Checks. A check that fails is reported in nk_checks, and does not fail the call. */

typedef enum nk_grade {
    NK_PASSED = 1,
    NK_UNSURE = 2, /* The check could not be made, and uploads do not depend on it. */
    NK_FAILED = 3,
} nk_grade;

/* "passed", "unsure" or "failed". */
NK_API const char *nk_grade_name(nk_grade grade);

/* Later releases may add fields. */
typedef struct nk_check {
    const char *name; /* A stable word such as "clock". Later releases may add checks. */
    nk_grade grade;
    const char *finding; /* One line for people, as is the fix. */
    const char *fix;     /* NULL if it passed. */
} nk_check;

typedef struct nk_checks nk_checks;

/* NULL past the last. A check that depends on one that failed is left out. */
NK_API const nk_check *nk_checks_at(const nk_checks *checks, size_t index);
/* Whether none has failed. */
NK_API bool nk_checks_passed(const nk_checks *checks);
NK_API void nk_checks_free(nk_checks *checks);

typedef struct nk_verify_options {
    size_t size;
    /* Also download the object, or each member of a set, and hash it. */
    bool deep;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_verify_options;
#define NK_VERIFY_OPTIONS_INIT .size = sizeof(nk_verify_options)

/* Checks that the source is what the key published, and that the store still holds that object or
 * set. With `deep`, the source may be zeroed, to check only what is stored. Writes nothing.
 * `options` may be NULL. The caller frees `*checks`, which is NULL after an error. */
NK_API NK_MUST_USE nk_error *nk_verify(nk_client *client, const char *key, nk_source source,
                                       const nk_verify_options *options, nk_checks **checks);
NK_API NK_MUST_USE nk_error *nk_verify_start(nk_client *client, const char *key, nk_source source,
                                             const nk_verify_options *options, nk_op **op);

typedef struct nk_doctor_options {
    size_t size;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_doctor_options;
#define NK_DOCTOR_OPTIONS_INIT .size = sizeof(nk_doctor_options)

/* Tries out what nk needs of the store. It pairs the store with its ledger, begins an upload of its
 * own and aborts it, and publishes nothing. `options` and `checks` are as nk_verify's. */
NK_API NK_MUST_USE nk_error *nk_doctor(nk_client *client, const nk_doctor_options *options,
                                       nk_checks **checks);
NK_API NK_MUST_USE nk_error *nk_doctor_start(nk_client *client, const nk_doctor_options *options,
                                             nk_op **op);

/* As nk_op_result, for a verify or a doctor. */
NK_API NK_MUST_USE nk_error *nk_op_checks(nk_op *op, nk_checks **checks);

/* Metrics */

/* Of one client. Begin it with NK_METRICS_INIT: only the fields that fit are written. */
typedef struct nk_metrics {
    size_t size;
    /* As of now. */
    uint64_t incomplete_operations; /* Operations on a key that have no result yet. */
    uint64_t staging_age_ms;        /* Of the oldest claim that awaits its commit, or 0. */
    uint64_t parked_cleanups;       /* Operations that have their result and still clean up. */
    uint64_t reaper_backlog;        /* Records that the last whole reap left waiting or failed. */
    /* Since the client was opened. */
    uint64_t commits, replays; /* Receipts of uploads and puts, by nk_receipt_replayed. */
    uint64_t unknown_outcomes; /* Operations on a key that ended in OutcomeUnknown. */
    uint64_t requests;         /* To the store, with retries. */
    uint64_t retries;
    uint64_t abort_attempts;
    uint64_t bytes_sent;        /* Of content that the store acknowledged. */
    uint64_t background_errors; /* Those that go to on_error. */
    uint64_t reaper_passes;     /* Whole ones. Dry runs do not count. */
} nk_metrics;
#define NK_METRICS_INIT .size = sizeof(nk_metrics)

/* Never blocks, so a callback may call it too. The fields are not one atomic snapshot. */
NK_API void nk_client_metrics(const nk_client *client, nk_metrics *metrics);
/* Writes Prometheus's text format. As with snprintf, the text is cut to fit with its NUL, `text`
 * may be NULL if `capacity` is 0, and the length of the whole text is returned. */
NK_API size_t nk_metrics_prometheus(const nk_metrics *metrics, char *text, size_t capacity);

/* The log: see on_log in nk_client_options */

/* Later releases may add types. */
typedef enum nk_event_type {
    NK_EVENT_PHASE = 1,   /* An upload has entered a phase. */
    NK_EVENT_REQUEST = 2, /* One attempt at a request to the store has ended. */
    NK_EVENT_RESULT = 3,  /* An operation on a key has its result. */
} nk_event_type;

/* It holds no secret. Fields that do not apply are NULL or 0. Later releases may add fields. */
typedef struct nk_event {
    nk_event_type type;
    const char *key;
    /* The phase, or the request's verb, such as "send_part". The words may change. */
    const char *step;
    const char *name; /* The object or record that the request is for. */
    unsigned part, attempt;
    /* Of a request or a result: "ok", another answer such as "missing", or an error's reason. */
    const char *outcome;
    int status; /* The HTTP status. */
    /* Of the request, or else of the operation so far. */
    nk_duration duration;
    const char *request_id;
    const nk_error *error;
} nk_event;

#ifdef __cplusplus
}
#endif

#endif
