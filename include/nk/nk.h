/* nk: uploads that happen exactly once.
 *
 * These rules hold for every call unless its comment says otherwise:
 * - A call that can fail returns an error, or NULL on success. The caller frees the error.
 * - Any thread may make any call, on the same object too, until that object is freed or released.
 * - A call returns without waiting for the store or for an operation. Those that do wait say
 *   "Blocks". From a callback they fail with "would_deadlock", or return at once.
 * - Arguments stay the caller's. Strings are UTF-8, and they and option structs are copied.
 * - What a call stores through a pointer to a pointer is the caller's to free, close or release.
 * - A pointer that an accessor returns lives as long as the object that it came from. The names of
 *   enum values, and the version, live for ever.
 * - After fork(), a client and its operations are the parent's alone. In the child, calls on them
 *   fail with "would_deadlock" or do nothing.
 * - Functions that free or close accept NULL.
 * - Option structs begin with their size and grow at the end. Zero selects a field's default.
 */
#ifndef NK_NK_H
#define NK_NK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NK_API __attribute__((visibility("default")))
#define NK_MUST_USE __attribute__((warn_unused_result))

#define NK_VERSION "0.2.0"

/* The version of the library that is running, which may be newer than NK_VERSION. */
NK_API const char *nk_version(void);

/* Milliseconds. In an option, 0 selects the default, and NK_NO_TIME or any other negative value
 * means no wait. */
typedef int64_t nk_duration;
#define NK_NO_TIME INT64_MIN
#define NK_FOREVER INT64_MAX

/* Receipts */

/* Proof that one key published one content under one name. */
typedef struct nk_receipt nk_receipt;

NK_API const char *nk_receipt_key(const nk_receipt *receipt);
NK_API const char *nk_receipt_name(const nk_receipt *receipt);
NK_API uint64_t nk_receipt_size(const nk_receipt *receipt);
/* "algorithm:hex". For one algorithm, it depends only on the content and the part size. */
NK_API const char *nk_receipt_digest(const nk_receipt *receipt);
NK_API uint64_t nk_receipt_part_size(const nk_receipt *receipt);
/* The store's ETag, without quotes. */
NK_API const char *nk_receipt_etag(const nk_receipt *receipt);
/* NULL where the store keeps no versions. */
NK_API const char *nk_receipt_version_id(const nk_receipt *receipt);
/* When the commit was decided, by the uploader's clock, in RFC 3339 form. */
NK_API const char *nk_receipt_committed_at(const nk_receipt *receipt);
/* How many members a set has, or 0 for one object. A set's name is its prefix, its size is that of
 * all its members, and its digest, ETag and version are those of its manifest. */
NK_API uint64_t nk_receipt_members(const nk_receipt *receipt);
/* False if this call sent the object that was published, and true if another call did. */
NK_API bool nk_receipt_replayed(const nk_receipt *receipt);
NK_API void nk_receipt_free(nk_receipt *receipt);

/* Errors */

typedef struct nk_error nk_error;

/* What is known about the effect of a call that failed. */
typedef enum nk_kind {
    NK_INVALID_REQUEST = 1, /* It published nothing, and repeating it unchanged will not help. */
    NK_UNAVAILABLE = 2,     /* It published nothing and never will. The key can be used again. */
    NK_OUTCOME_UNKNOWN = 3, /* The object may be published, now or later. Reconcile the key. */
} nk_kind;

/* What the caller should do about it. */
typedef enum nk_action {
    NK_ACTION_CORRECT = 1,   /* Fix the request or its source, and then try again. */
    NK_ACTION_RETRY = 2,     /* Try again with the same key. */
    NK_ACTION_RECONCILE = 3, /* Ask nk_reconcile what became of the key, or upload again. */
    NK_ACTION_ABORT = 4,     /* Stop. There is nothing to undo. */
    NK_ACTION_ESCALATE = 5,  /* Keep the data, and have a person look. */
} nk_action;

/* Why a call failed, grouped by the usual kind and action. Always ask the error for those two: past
 * the commit boundary any reason comes as NK_OUTCOME_UNKNOWN, and once some of a stream is used up,
 * NK_ACTION_RETRY becomes NK_ACTION_CORRECT. Later releases may add reasons. */
typedef enum nk_reason {
    /* NK_INVALID_REQUEST, NK_ACTION_CORRECT */
    NK_REASON_INVALID_KEY = 1,
    NK_REASON_INVALID_NAME = 2,
    NK_REASON_INVALID_OPTION = 3,
    NK_REASON_SOURCE_UNREADABLE = 4,
    NK_REASON_SOURCE_CHANGED = 5, /* The file changed while it was being uploaded. */
    NK_REASON_SOURCE_FAILED = 6,  /* A stream failed, or the source had the wrong size. */
    NK_REASON_DESTINATION_EXISTS = 7,
    NK_REASON_PRECONDITION_FAILED = 8, /* The object does not have the ETag in if_match. */
    NK_REASON_KEY_REUSED = 9,          /* The key was used for other content or another name. */
    NK_REASON_KEY_CLOSED = 10,         /* The key can never publish, as after a fence. */
    NK_REASON_WOULD_DEADLOCK = 11,     /* A call that waits was made from a callback. */

    /* NK_INVALID_REQUEST, NK_ACTION_ESCALATE */
    NK_REASON_ACCESS_DENIED = 12,
    NK_REASON_NO_CREDENTIALS = 13,
    NK_REASON_NO_SUCH_BUCKET = 14,
    NK_REASON_STORE_UNSUPPORTED = 15, /* It lacks a feature that nk needs. */
    NK_REASON_LEDGER_DAMAGED = 16,    /* A record or marker cannot be understood. */
    NK_REASON_LEDGER_MISMATCH = 17,   /* The store or the ledger is paired with another. */
    NK_REASON_NEWER_FORMAT = 18,      /* A record or marker is from a newer nk: upgrade. */

    /* NK_UNAVAILABLE, NK_ACTION_RETRY */
    NK_REASON_STORE_UNREACHABLE = 19,
    NK_REASON_STAGING_FULL = 20, /* The store has no space left for the parts. */
    NK_REASON_DEADLINE = 21,
    NK_REASON_OUT_OF_MEMORY = 22,
    NK_REASON_OUT_OF_DESCRIPTORS = 23, /* The limit on open files is reached. */
    NK_REASON_OUT_OF_THREADS = 24,     /* The system would not start a thread. */
    /* Others took the key over, and this call cannot begin again: its stream is used up, or it has
     * been taken over 8 times. */
    NK_REASON_TAKEN_OVER = 25,
    /* The store lost the staged upload, and this call cannot begin again, for the same causes. */
    NK_REASON_UPLOAD_LOST = 26,
    NK_REASON_CONTENDED = 27, /* Others kept changing the object, or held a lock. */
    /* The store keeps refusing to complete a decided upload, with no cause that nk can see. */
    NK_REASON_COMMIT_REFUSED = 28,

    /* NK_UNAVAILABLE, NK_ACTION_ABORT */
    NK_REASON_CANCELLED = 29,
    NK_REASON_POISONED = 30, /* A callback or a job panicked. */

    /* NK_OUTCOME_UNKNOWN, NK_ACTION_RETRY */
    NK_REASON_NEEDS_SOURCE = 31, /* The commit is decided but its parts are lost: upload again. */

    /* NK_OUTCOME_UNKNOWN, NK_ACTION_ESCALATE */
    NK_REASON_CONFLICT = 32,      /* Someone else wrote the name after the commit was decided. */
    NK_REASON_INDETERMINATE = 33, /* Nothing in the store shows whether the key published. */

    /* From nk_job_error, whose caller chooses the kind. */
    NK_REASON_JOB_FAILED = 34,

    /* NK_INVALID_REQUEST, NK_ACTION_ESCALATE */
    NK_REASON_KEY_RETIRED = 35, /* The key publishes nothing more, and may have once. */

    /* NK_INVALID_REQUEST, NK_ACTION_CORRECT */
    NK_REASON_KEY_FORGOTTEN = 36, /* The key is spent, and its record has been erased. */
    NK_REASON_KEY_OPEN = 37,      /* The key may yet publish, so it cannot be forgotten. */
    NK_REASON_NOT_STAGED = 38,    /* nk_commit finds nothing staged, or another digest. */
    NK_REASON_KEY_STAGED = 39,    /* The key keeps something else staged. */

    /* NK_OUTCOME_UNKNOWN, NK_ACTION_ESCALATE */
    NK_REASON_PARTIAL = 40, /* A set has begun to publish, and some of its members cannot. */

    /* NK_INVALID_REQUEST, NK_ACTION_CORRECT. For nk_get, as is the last. */
    NK_REASON_NO_RECEIPT = 41,             /* The key is not committed. */
    NK_REASON_DESTINATION_UNWRITABLE = 42, /* The local file, folder or descriptor. */

    /* NK_INVALID_REQUEST, NK_ACTION_ESCALATE */
    NK_REASON_CONTENT_LOST = 43, /* The store no longer holds what the key published. */
} nk_reason;

NK_API nk_kind nk_error_kind(const nk_error *error);
NK_API nk_reason nk_error_code(const nk_error *error);
/* The reason as a word that never changes: "key_reused" for NK_REASON_KEY_REUSED. */
NK_API const char *nk_error_reason(const nk_error *error);
NK_API nk_action nk_error_action(const nk_error *error);
/* One line for people. Its wording may change. */
NK_API const char *nk_error_message(const nk_error *error);
/* The step that failed, such as "complete", or NULL. For diagnosis: the words may change. */
NK_API const char *nk_error_phase(const nk_error *error);
/* How often that step was tried, or 0 if the error is not from a store. */
NK_API unsigned nk_error_attempts(const nk_error *error);
/* The store's id for the last request, or NULL. */
NK_API const char *nk_error_request_id(const nk_error *error);
/* With "key_reused", what the key did publish. Otherwise NULL. */
NK_API const nk_receipt *nk_error_receipt(const nk_error *error);
/* For a decided commit that can be neither finished nor withdrawn yet, the time from which a
 * reconcile can settle it, in RFC 3339 form and by the store's clock. Otherwise NULL. */
NK_API const char *nk_error_settles_at(const nk_error *error);
/* Whether some of a stream is gone, so that a retry would publish only the rest. */
NK_API bool nk_error_source_consumed(const nk_error *error);
/* The next error that followed this one, such as a cleanup that failed too, or NULL. */
NK_API const nk_error *nk_error_secondary(const nk_error *error);
NK_API void nk_error_free(nk_error *error);

/* "InvalidRequest", "Unavailable" or "OutcomeUnknown". */
NK_API const char *nk_kind_name(nk_kind kind);
/* "correct", "retry", "reconcile", "abort" or "escalate". */
NK_API const char *nk_action_name(nk_action action);

/* Clients */

/* A store, with the threads and connections that serve it. Share one across a process. */
typedef struct nk_client nk_client;

struct nk_s3_options;
struct nk_object_options;
struct nk_event;

typedef struct nk_client_options {
    size_t size;
    /* How long nk_client_close waits for parked cleanup: that which goes on after its operation
     * was cancelled or gave its result. Default: 30 s. */
    nk_duration cleanup_deadline;
    /* Called with each error that has no caller to go to, such as that of a parked cleanup. It runs
     * on the client's thread and must not block. The error is valid until it returns. */
    void (*on_error)(void *context, const nk_error *error);
    void *context; /* For on_error, on_debug and on_log. */
    /* Traces the cleanup of jobs: hand-overs, parking and late values. It runs as on_error does. */
    void (*on_debug)(void *context, const char *message);
    /* See nk/s3.h. Default: what the AWS tools would use. Azure takes only its endpoint and its
     * CA bundle. */
    const struct nk_s3_options *s3;
    /* Another store to keep the records in. The first write pairs the two, and any other
     * combination then fails with "ledger_mismatch". Default: the store itself. */
    const char *ledger;
    /* How often a request is tried. 1 turns retries off. Default: AWS_MAX_ATTEMPTS on S3, or else
     * 8, and more while a store that throttles lets other requests through. */
    unsigned max_attempts;
    /* Uploads, and gets to a path, that run at once. The rest wait their turn. One that waits for
     * its source, its commit or another upload of its key does not count. Default: 64. */
    unsigned max_uploads;
    /* Bytes for the parts of all streams, which take them as they fill. A larger part is held in
     * memory only while no other is. Default: 64 MiB. */
    uint64_t stream_memory;
    /* Called for each request, phase and result: see nk/operate.h. It runs as on_error does. */
    void (*on_log)(void *context, const struct nk_event *event);
    /* If set, the client runs nk_reap in the background, and waits up to this long before each run.
     * Errors go to on_error. Default: no background reaping. */
    nk_duration reap_interval;
    /* The older_than of those runs: see nk_reap_options. Default: 24 h. */
    nk_duration reap_older_than;
    /* The limit on operations that have no result yet, whether running or queued. Starting one more
     * fails with "out_of_memory". Default: 1,000,000. */
    uint64_t max_operations;
    /* When unfinished parts alone fill stream_memory, some move to unlinked files in this
     * directory, unencrypted, and at most one for each stream. Default: $TMPDIR, or else /tmp. */
    const char *spill_directory;
    /* How long a request to a server may move no byte, before it is tried again. Default: 30 s. */
    nk_duration request_timeout;
    /* The most bytes of content a second, over all operations. Default: no limit. */
    uint64_t rate_limit;
    /* For a store on Azure, in place of all the AZURE_STORAGE_ variables. */
    const char *azure_connection_string;
} nk_client_options;
#define NK_CLIENT_OPTIONS_INIT .size = sizeof(nk_client_options)

/* Opens "s3://bucket[/prefix]", "az://container[/prefix]" or an existing directory. It may read
 * local files, such as the AWS profile, but makes no request. `options` may be NULL. The caller
 * closes `*client`. */
NK_API NK_MUST_USE nk_error *nk_client_open(nk_client **client, const char *store,
                                            const nk_client_options *options);

/* Cancels what is running, waits for its cleanup, and frees the client. Blocks, until the cleanup
 * deadline: an error names what was then unfinished. Other threads must have stopped using the
 * client, but may go on using its operations. An operation that a callback starts meanwhile fails
 * with "cancelled". From a callback this fails with "would_deadlock", and the client stays open. */
NK_API NK_MUST_USE nk_error *nk_client_close(nk_client *client);

/* Callbacks
 *
 * They run on the client's thread, one at a time, with no lock held, and must not block. They may
 * start, commit, cancel and release operations, their own too. Calls that would wait fail with
 * "would_deadlock". For one operation the order is on_progress, then on_ready for its result, then
 * on_free. None begins after nk_op_release, though one may still be running until on_free. */

/* An upload, reconcile or job that runs while its caller does something else. */
typedef struct nk_op nk_op;

/* Later releases may add phases. */
typedef enum nk_phase {
    NK_PHASE_WAITING = 1,    /* Another upload holds the key. */
    NK_PHASE_COMPARING = 2,  /* The source is hashed, to compare it with what the key has. */
    NK_PHASE_STAGING = 3,    /* Parts are sent. This begins again if the upload is taken over. */
    NK_PHASE_STAGED = 4,     /* Waiting for nk_op_commit. */
    NK_PHASE_COMMITTING = 5, /* Past the commit boundary. */
    NK_PHASE_FETCHING = 6,   /* For nk_get. */
} nk_phase;

/* Valid until the callback returns. Later releases may add fields. */
typedef struct nk_progress {
    nk_phase phase;
    /* The bytes that the store has acknowledged, or that are hashed, and the size of the source.
     * A stream's total is its size hint, or 0. */
    uint64_t done, total;
} nk_progress;

typedef enum nk_directive {
    NK_CONTINUE = 0,
    NK_CANCEL = 1, /* As nk_op_cancel. */
    /* The callback cannot go on, as when it has caught an exception. The operation is poisoned: it
     * stops where it is, with no cleanup. Other operations go on. */
    NK_PANIC = 2,
} nk_directive;

/* Called as each phase begins and after each part. */
typedef nk_directive nk_on_progress(void *user_data, const nk_progress *progress);
/* Called when the operation has its result, is staged, or has room again after a short nk_op_write.
 * Without it, the operation is queued for nk_client_next instead. */
typedef void nk_on_ready(void *user_data, nk_op *op);
/* Called once, last, after nk_op_release or during nk_client_close, for each operation that did
 * start. A memory source and `user_data` are then the caller's again. */
typedef void nk_on_free(void *user_data);

/* Uploads */

/* Where the bytes come from. Make one with the functions below: the fields are private. It only
 * describes the source, and needs no freeing. */
typedef struct nk_source {
    int kind;
    int fd;
    const void *pointer;
    uint64_t offset;
    uint64_t length;
    void (*function)(void);
    void *reserved[3];
} nk_source;

/* A regular file, which is opened once the upload runs. The upload fails with "source_changed" if
 * its size, its modification time or bytes that were already read then change. A rename is no
 * change. nk may write the file's dirty pages to its disk, and reads it twice if its timestamps
 * cannot rule a change out. */
NK_API nk_source nk_file(const char *path);
/* Bytes that are not copied. Leave them unchanged until the upload has its result. */
NK_API nk_source nk_memory(const void *data, size_t length);
/* A range of an open regular file, which may grow or change outside the range meanwhile. A change
 * to bytes of the range that were already read is "source_changed". With NK_TO_END it is the rest
 * of the file, as for nk_file. The descriptor is duplicated, and its position left alone. */
NK_API nk_source nk_descriptor(int fd, uint64_t offset, uint64_t length);
#define NK_TO_END UINT64_MAX

/* The next three are streams: they are read once, and their parts are held in memory. `size_hint`
 * is the expected size or 0. It is needed only where 10,000 parts would not hold the stream. */

/* All that can be read from a pipe, a socket or any other descriptor, which is duplicated. */
NK_API nk_source nk_stream(int fd, uint64_t size_hint);
/* Returns how many bytes it gave, 0 at the end, or a negative errno value. It runs on a thread of
 * its own, one call at a time, and may block. The upload's result waits for it to return. */
typedef int64_t nk_read(void *context, void *buffer, size_t capacity);
NK_API nk_source nk_reader(nk_read *read, void *context, uint64_t size_hint);
/* The bytes that the caller gives to the operation with nk_op_write, up to nk_op_finish. It is for
 * the calls that give an operation, such as nk_upload_start. */
NK_API nk_source nk_writer(uint64_t size_hint);

/* The same source, which must have exactly `size` bytes or fail with "source_failed". A pipe ends
 * alike whether its writer has finished or died, so give a stream its size wherever you know it. */
NK_API nk_source nk_sized(nk_source source, uint64_t size);

typedef struct nk_member {
    /* Within the set's prefix, with "/" between segments. Not "_STARTED" or "_SUCCESS". */
    const char *name;
    nk_source source; /* A file, memory or a descriptor. */
    /* Default: that of the request's object options. */
    const char *content_type;
} nk_member;

#define NK_MAX_MEMBERS 1000000

/* Many objects under one key, with one commit and one receipt. The request's name is their prefix,
 * and each of their names has to be free. None is visible before the commit boundary. They then
 * appear one by one, and "PREFIX/_SUCCESS", a manifest of them, appears last. It is for nk_upload,
 * nk_stage, nk_verify and their other forms, which copy the list. */
NK_API nk_source nk_set(const nk_member *members, size_t count);

typedef enum nk_checksum {
    NK_CHECKSUM_SHA256 = 1,
    /* Much cheaper. It detects that a key is reused with other content, unless someone has crafted
     * that content to match. */
    NK_CHECKSUM_CRC32C = 2,
} nk_checksum;

typedef struct nk_request {
    /* The size of this struct, not of the content. NK_REQUEST_INIT sets it. */
    size_t size;
    /* The idempotency key: 1 to 1,024 bytes. It publishes at most once, ever. */
    const char *key;
    /* The object's name within the store, with "/" between segments. */
    const char *name;
    nk_source source;
    /* By default the name must be free. Set one of these two to replace an object. */
    bool overwrite;
    const char *if_match;
    /* Default: 8 MiB. It grows where 10,000 parts would not hold the source. */
    uint64_t part_size;
    /* Parts in flight at once, up to 256. Default: 8, and 32 for a set. */
    unsigned concurrency;
    /* How long other uploads of the key wait before they take over from this one, once it stops
     * renewing its lease. Up to a day. Default: 30 s. On a server, nobody waits while a file or
     * memory of less than 1 MiB is sent, unless it is staged or has `keep_staging`: such uploads
     * race. */
    nk_duration lease;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    void *user_data;
    nk_on_progress *on_progress;
    /* nk_upload ignores these two: when it returns, no callback runs or will. */
    nk_on_ready *on_ready;
    nk_on_free *on_free;
    /* Content type, metadata, encryption and the like: see nk/s3.h. */
    const struct nk_object_options *object;
    /* After a cancellation or a failure, leave the parts for a later upload of the key to resume.
     * It has no effect with a stream or a directory store, which never resume. */
    bool keep_staging;
    /* What the store verifies, and the digest is made of. Default: SHA-256. */
    nk_checksum checksum;
} nk_request;
#define NK_REQUEST_INIT .size = sizeof(nk_request)

/* Publishes the source once, or replays the receipt if the key already has. Blocks. The caller
 * frees `*receipt`, which is NULL after an error. `receipt` itself may be NULL. */
NK_API NK_MUST_USE nk_error *nk_upload(nk_client *client, const nk_request *request,
                                       nk_receipt **receipt);

/* As nk_upload, but returns at once. The caller releases `*op`, which is NULL after an error. An
 * error here had no effect. */
NK_API NK_MUST_USE nk_error *nk_upload_start(nk_client *client, const nk_request *request,
                                             nk_op **op);

/* As nk_upload_start, but the upload stops before the commit boundary and holds its lease until
 * nk_op_commit or a cancellation. A key that is already decided gives its result instead. */
NK_API NK_MUST_USE nk_error *nk_upload_stage(nk_client *client, const nk_request *request,
                                             nk_op **op);

/* Publishes a file or memory in one request, of up to 5 GiB on S3 or 5,000 MiB on Azure, with no
 * record. The object itself holds the key and digest, so the promise is weaker: it lasts while that
 * object stays in place, it covers that name alone, and reconcile knows nothing of it. After
 * OutcomeUnknown, put it again. Otherwise these are as nk_upload, which blocks, and
 * nk_upload_start. */
NK_API NK_MUST_USE nk_error *nk_put(nk_client *client, const nk_request *request,
                                    nk_receipt **receipt);
NK_API NK_MUST_USE nk_error *nk_put_start(nk_client *client, const nk_request *request, nk_op **op);

/* Reconciling */

typedef enum nk_state {
    NK_ABSENT = 1,     /* The key has no record. An upload may be running, and may still commit. */
    NK_INCOMPLETE = 2, /* An upload is staging or staged, or has died. It may still commit. */
    NK_ABORTED = 3,    /* An upload gave up. Another may be running, and may still commit. */
    NK_COMMITTING = 4, /* The commit is decided, and this caller lacks the right to finish it. */
    NK_COMMITTED = 5,  /* Final: there is a receipt. */
    NK_CLOSED = 6,     /* Final: the key has published nothing and never will. */
    NK_DIRECTORY = 7,  /* Final: a directory's key. Each of its files has a key of its own. */
    NK_RETIRED = 8,    /* Final: the key publishes nothing more, and may have once. */
    NK_FORGOTTEN = 9,  /* Final: the key is spent, and its record no longer says how. */
} nk_state;

/* The constant's name in lower case, such as "absent". */
NK_API const char *nk_state_name(nk_state state);

/* What became of a key. */
typedef struct nk_status nk_status;

NK_API nk_state nk_status_state(const nk_status *status);
/* NULL only in a list of forgotten keys. */
NK_API const char *nk_status_key(const nk_status *status);
/* NULL unless the state is NK_COMMITTED. */
NK_API const nk_receipt *nk_status_receipt(const nk_status *status);
/* Whether the key is NK_INCOMPLETE with a staging that is kept, for nk_commit or nk_abort. */
NK_API bool nk_status_staged(const nk_status *status);
/* These three give NULL, and the size gives -1, where the key's record does not say. */
NK_API const char *nk_status_digest(const nk_status *status);
NK_API const char *nk_status_name(const nk_status *status);
NK_API const char *nk_status_updated_at(const nk_status *status);
NK_API int64_t nk_status_size(const nk_status *status);
NK_API void nk_status_free(nk_status *status);

typedef struct nk_reconcile_options {
    size_t size;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    /* Close a key that has not committed, so that the answer is final either way. */
    bool fence;
    /* nk_reconcile ignores these three. */
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
    /* Fence, and also end a decided commit that can be neither finished nor withdrawn. Its upload
     * is aborted, and once no request can be under way the key is NK_COMMITTED or NK_RETIRED. That
     * can take an hour, and so a second call: see nk_error_settles_at. */
    bool retire;
} nk_reconcile_options;
#define NK_RECONCILE_OPTIONS_INIT .size = sizeof(nk_reconcile_options)

/* Finds out what became of a key. A decided commit is finished, or withdrawn if it cannot be.
 * Blocks. `options` may be NULL. The caller frees `*status`, which is NULL after an error. */
NK_API NK_MUST_USE nk_error *nk_reconcile(nk_client *client, const char *key,
                                          const nk_reconcile_options *options, nk_status **status);

/* As nk_reconcile, but returns at once. The caller releases `*op`, which is NULL after an error. */
NK_API NK_MUST_USE nk_error *nk_reconcile_start(nk_client *client, const char *key,
                                                const nk_reconcile_options *options, nk_op **op);

/* Other calls on a key */

typedef struct nk_key_options {
    size_t size;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    /* The calls that block ignore these three. */
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_key_options;
#define NK_KEY_OPTIONS_INIT .size = sizeof(nk_key_options)

/* Records that `key` stands for files which are uploaded under the keys "KEY/PATH". Call it before
 * the first of them, so that no fence can then say that `key` has published nothing. It is safe to
 * repeat, and fails with "key_closed" or "key_reused" if the key is spent. Blocks. `options` may be
 * NULL. */
NK_API NK_MUST_USE nk_error *nk_mark_directory(nk_client *client, const char *key,
                                               const nk_key_options *options);
/* The same, but returns at once. The caller releases `*op`, and asks nk_op_result(*op, NULL). */
NK_API NK_MUST_USE nk_error *nk_mark_directory_start(nk_client *client, const char *key,
                                                     const nk_key_options *options, nk_op **op);

/* Erases all that the ledger says of a key whose state is final, and leaves its object alone. The
 * key stays spent, and gives no receipt any more. It is safe to repeat, and fails with "key_open"
 * for a key that may yet publish. Blocks. `options` may be NULL. */
NK_API NK_MUST_USE nk_error *nk_forget(nk_client *client, const char *key,
                                       const nk_key_options *options);
/* The same, but returns at once. The caller releases `*op`, and asks nk_op_result(*op, NULL). */
NK_API NK_MUST_USE nk_error *nk_forget_start(nk_client *client, const char *key,
                                             const nk_key_options *options, nk_op **op);

/* Committing by key: stage, write the key into your own database, and commit. After a crash in
 * between, any process can commit from the key alone. */

/* As nk_upload, but it stops before the commit boundary, and the staging is kept in the store. That
 * needs no lease, and ends only by a commit, an abort, a fence, or a reap that is told to end it.
 * It is safe to repeat. The status is staged, or NK_COMMITTED if the key has published this content
 * already. After an error the staging may be kept all the same. Blocks. The caller frees `*status`,
 * which is NULL after an error. `status` itself may be NULL. */
NK_API NK_MUST_USE nk_error *nk_stage(nk_client *client, const nk_request *request,
                                      nk_status **status);
/* The same, but returns at once. The caller releases `*op`, and asks nk_op_status. */
NK_API NK_MUST_USE nk_error *nk_stage_start(nk_client *client, const nk_request *request,
                                            nk_op **op);

typedef struct nk_commit_options {
    size_t size;
    /* Commit only content with this nk_status_digest. Default: whatever is staged. */
    const char *digest;
    /* How long the call may take before it is cancelled. Default: no limit. */
    nk_duration deadline;
    /* nk_commit ignores these three. */
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_commit_options;
#define NK_COMMIT_OPTIONS_INIT .size = sizeof(nk_commit_options)

/* Publishes what the key has staged, or replays its receipt. It fails with "not_staged" if there is
 * nothing to publish, as when the store has lost the parts. Blocks. `options` may be NULL, and
 * `receipt` is as for nk_upload. */
NK_API NK_MUST_USE nk_error *nk_commit(nk_client *client, const char *key,
                                       const nk_commit_options *options, nk_receipt **receipt);
/* The same, but returns at once. The caller releases `*op`, and asks nk_op_result. */
NK_API NK_MUST_USE nk_error *nk_commit_start(nk_client *client, const char *key,
                                             const nk_commit_options *options, nk_op **op);

/* Gives up what the key has staged, and frees its parts. The key stays usable, so an upload that is
 * still running begins again. A key in any other state is left as it is: look at the status.
 * Blocks. `options` may be NULL, and `status` is as for nk_stage. */
NK_API NK_MUST_USE nk_error *nk_abort(nk_client *client, const char *key,
                                      const nk_key_options *options, nk_status **status);
/* The same, but returns at once. The caller releases `*op`, and asks nk_op_status. */
NK_API NK_MUST_USE nk_error *nk_abort_start(nk_client *client, const char *key,
                                            const nk_key_options *options, nk_op **op);

/* Operations. A handle stays valid until it is released, also after its client has closed. */

/* The next three are for an operation whose source is nk_writer. Once it has failed, they give its
 * error. A misuse, such as a write after the finish, does nothing and gives OutcomeUnknown. */

/* Copies as much of `data` as there is room for, and sets `*taken`. Never blocks. If that is less
 * than `length`, the operation is ready again when there is room or a result: nk_op_wait(op, 0) is
 * false for room. */
NK_API NK_MUST_USE nk_error *nk_op_write(nk_op *op, const void *data, size_t length, size_t *taken);
/* Copies all of `data`. Blocks while there is no room. */
NK_API NK_MUST_USE nk_error *nk_op_write_all(nk_op *op, const void *data, size_t length);
/* Ends the content, without which nothing is published. Does not wait: the result follows. */
NK_API NK_MUST_USE nk_error *nk_op_finish(nk_op *op);

/* Lets a staged upload cross the commit boundary, now or as soon as it is staged. Does not wait. */
NK_API NK_MUST_USE nk_error *nk_op_commit(nk_op *op);

/* Blocks until the operation has its result, or is staged and awaits its commit, and then returns
 * true. False means only that the time ran out. 0 and NK_NO_TIME do not wait. NK_FOREVER and any
 * other negative time wait for ever. From a callback it never waits. */
NK_API bool nk_op_wait(nk_op *op, int64_t milliseconds);
/* As nk_op_wait, but blocks until the cleanup that may follow the result has ended too. 0 and
 * NK_NO_TIME do not wait. NK_FOREVER and any other negative time wait for ever. A multipart upload
 * that the store has yet to create holds no data, and is not waited for. */
NK_API bool nk_op_wait_cleanup(nk_op *op, int64_t milliseconds);
/* Whether the upload is staged and awaits its commit. If it is taken over meanwhile, it begins
 * again, and is ready once more when it is staged or has its result. */
NK_API bool nk_op_staged(nk_op *op);
/* What that upload has staged, as its receipt will give it. -1 and NULL until it has been staged.
 */
NK_API int64_t nk_op_staged_size(nk_op *op);
NK_API const char *nk_op_staged_digest(nk_op *op);

/* Each call gives a new copy of the result, for the caller to free: an error, or else a receipt or
 * a status. The last argument may be NULL. Before there is a result they give OutcomeUnknown. */
NK_API NK_MUST_USE nk_error *nk_op_result(nk_op *op, nk_receipt **receipt);
NK_API NK_MUST_USE nk_error *nk_op_status(nk_op *op, nk_status **status);
NK_API void *nk_op_user_data(const nk_op *op);

/* Stops the operation, whose result then comes without waiting for its cleanup. Never blocks.
 * Before the commit boundary the result is Unavailable. After it the commit goes on, and the result
 * is the receipt or OutcomeUnknown. */
NK_API void nk_op_cancel(nk_op *op);
/* Cancels, and gives the handle up. Never blocks, and never calls the caller's code. */
NK_API void nk_op_release(nk_op *op);

/* `NK_AUTO nk_op *op = NULL;` is released on every way out of its scope. */
#define NK_AUTO __attribute__((cleanup(nk_op_release_variable)))
static inline void nk_op_release_variable(nk_op **op)
{
    nk_op_release(*op);
}

/* A descriptor that is readable while nk_client_next has an operation to give. The client owns it:
 * poll it, but do not read or close it. */
NK_API int nk_client_fd(const nk_client *client);
/* The next operation that is ready, as for nk_on_ready, and has no on_ready. NULL if there is none.
 * Never blocks. It gives the handle that the operation started with, not a new one. */
NK_API nk_op *nk_client_next(nk_client *client);

#ifdef __cplusplus
}
#endif

#endif
