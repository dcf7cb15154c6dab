/* The oldest nk/nk.h that programs were built with, less its comments. It never changes. */
#ifndef NK_NK_H
#define NK_NK_H
#define NK_OLDEST_HEADERS

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NK_API __attribute__((visibility("default")))
#define NK_MUST_USE __attribute__((warn_unused_result))

#define NK_VERSION "0.1.0"

NK_API const char *nk_version(void);

typedef int64_t nk_duration;
#define NK_NO_TIME ((nk_duration)-1)
#define NK_FOREVER ((nk_duration)INT64_MAX)

typedef struct nk_receipt nk_receipt;

NK_API const char *nk_receipt_key(const nk_receipt *receipt);
NK_API const char *nk_receipt_name(const nk_receipt *receipt);
NK_API uint64_t nk_receipt_size(const nk_receipt *receipt);
NK_API const char *nk_receipt_digest(const nk_receipt *receipt);
NK_API uint64_t nk_receipt_part_size(const nk_receipt *receipt);
NK_API const char *nk_receipt_etag(const nk_receipt *receipt);
NK_API const char *nk_receipt_version_id(const nk_receipt *receipt);
NK_API const char *nk_receipt_committed_at(const nk_receipt *receipt);
NK_API bool nk_receipt_replayed(const nk_receipt *receipt);
NK_API void nk_receipt_free(nk_receipt *receipt);

typedef struct nk_error nk_error;

typedef enum nk_kind {
    NK_INVALID_REQUEST = 1,
    NK_UNAVAILABLE = 2,
    NK_OUTCOME_UNKNOWN = 3,
} nk_kind;

typedef enum nk_action {
    NK_ACTION_CORRECT = 1,
    NK_ACTION_RETRY = 2,
    NK_ACTION_RECONCILE = 3,
    NK_ACTION_ABORT = 4,
    NK_ACTION_ESCALATE = 5,
} nk_action;

NK_API nk_kind nk_error_kind(const nk_error *error);
NK_API const char *nk_error_reason(const nk_error *error);
NK_API nk_action nk_error_action(const nk_error *error);
NK_API const char *nk_error_message(const nk_error *error);
NK_API const char *nk_error_phase(const nk_error *error);
NK_API unsigned nk_error_attempts(const nk_error *error);
NK_API const char *nk_error_request_id(const nk_error *error);
NK_API const nk_receipt *nk_error_receipt(const nk_error *error);
NK_API bool nk_error_source_consumed(const nk_error *error);
NK_API const nk_error *nk_error_secondary(const nk_error *error);
NK_API void nk_error_free(nk_error *error);

NK_API const char *nk_kind_name(nk_kind kind);
NK_API const char *nk_action_name(nk_action action);

typedef struct nk_client nk_client;

struct nk_s3_options;
struct nk_object_options;

typedef struct nk_client_options {
    size_t size;
    nk_duration cleanup_deadline;
    void (*on_error)(void *context, const nk_error *error);
    void *context;
    void (*on_debug)(void *context, const char *message);
    const struct nk_s3_options *s3;
    const char *ledger;
    unsigned max_attempts;
    unsigned max_uploads;
    uint64_t stream_memory;
} nk_client_options;
#define NK_CLIENT_OPTIONS_INIT .size = sizeof(nk_client_options)

NK_API NK_MUST_USE nk_error *nk_client_open(nk_client **client, const char *store,
                                            const nk_client_options *options);

NK_API NK_MUST_USE nk_error *nk_client_close(nk_client *client);

typedef struct nk_op nk_op;

typedef enum nk_phase {
    NK_PHASE_WAITING = 1,
    NK_PHASE_COMPARING = 2,
    NK_PHASE_STAGING = 3,
    NK_PHASE_STAGED = 4,
    NK_PHASE_COMMITTING = 5,
} nk_phase;

typedef struct nk_progress {
    nk_phase phase;
    uint64_t done, total;
} nk_progress;

typedef enum nk_directive {
    NK_CONTINUE = 0,
    NK_CANCEL = 1,
    NK_PANIC = 2,
} nk_directive;

typedef nk_directive nk_on_progress(void *user_data, const nk_progress *progress);
typedef void nk_on_ready(void *user_data, nk_op *op);
typedef void nk_on_free(void *user_data);

typedef struct nk_source {
    int kind;
    int fd;
    const void *pointer;
    uint64_t offset;
    uint64_t length;
    void (*function)(void);
    void *reserved[3];
} nk_source;

NK_API nk_source nk_file(const char *path);
NK_API nk_source nk_memory(const void *data, size_t length);
NK_API nk_source nk_descriptor(int fd, uint64_t offset, uint64_t length);
#define NK_TO_END UINT64_MAX

NK_API nk_source nk_stream(int fd, uint64_t size_hint);
typedef int64_t nk_read(void *context, void *buffer, size_t capacity);
NK_API nk_source nk_reader(nk_read *read, void *context, uint64_t size_hint);

typedef enum nk_checksum {
    NK_CHECKSUM_SHA256 = 1,
    NK_CHECKSUM_CRC32C = 2,
} nk_checksum;

typedef struct nk_request {
    size_t size;
    const char *key;
    const char *name;
    nk_source source;
    bool overwrite;
    const char *if_match;
    uint64_t part_size;
    unsigned concurrency;
    nk_duration lease;
    nk_duration deadline;
    void *user_data;
    nk_on_progress *on_progress;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
    const struct nk_object_options *object;
    bool keep_staging;
    nk_checksum checksum;
} nk_request;
#define NK_REQUEST_INIT .size = sizeof(nk_request)

NK_API NK_MUST_USE nk_error *nk_upload(nk_client *client, const nk_request *request,
                                       nk_receipt **receipt);

NK_API NK_MUST_USE nk_error *nk_upload_start(nk_client *client, const nk_request *request,
                                             nk_op **op);

NK_API NK_MUST_USE nk_error *nk_upload_stage(nk_client *client, const nk_request *request,
                                             nk_op **op);

NK_API NK_MUST_USE nk_error *nk_put(nk_client *client, const nk_request *request,
                                    nk_receipt **receipt);
NK_API NK_MUST_USE nk_error *nk_put_start(nk_client *client, const nk_request *request, nk_op **op);

typedef enum nk_state {
    NK_ABSENT = 1,
    NK_INCOMPLETE = 2,
    NK_ABORTED = 3,
    NK_COMMITTING = 4,
    NK_COMMITTED = 5,
    NK_CLOSED = 6,
} nk_state;

NK_API const char *nk_state_name(nk_state state);

typedef struct nk_status nk_status;

NK_API nk_state nk_status_state(const nk_status *status);
NK_API const char *nk_status_key(const nk_status *status);
NK_API const nk_receipt *nk_status_receipt(const nk_status *status);
NK_API const char *nk_status_name(const nk_status *status);
NK_API const char *nk_status_updated_at(const nk_status *status);
NK_API int64_t nk_status_size(const nk_status *status);
NK_API void nk_status_free(nk_status *status);

typedef struct nk_reconcile_options {
    size_t size;
    nk_duration deadline;
    bool fence;
    void *user_data;
    nk_on_ready *on_ready;
    nk_on_free *on_free;
} nk_reconcile_options;
#define NK_RECONCILE_OPTIONS_INIT .size = sizeof(nk_reconcile_options)

NK_API NK_MUST_USE nk_error *nk_reconcile(nk_client *client, const char *key,
                                          const nk_reconcile_options *options, nk_status **status);

NK_API NK_MUST_USE nk_error *nk_reconcile_start(nk_client *client, const char *key,
                                                const nk_reconcile_options *options, nk_op **op);

NK_API NK_MUST_USE nk_error *nk_op_commit(nk_op *op);

NK_API bool nk_op_wait(nk_op *op, int64_t milliseconds);
NK_API bool nk_op_wait_cleanup(nk_op *op, int64_t milliseconds);
NK_API bool nk_op_staged(nk_op *op);

NK_API NK_MUST_USE nk_error *nk_op_result(nk_op *op, nk_receipt **receipt);
NK_API NK_MUST_USE nk_error *nk_op_status(nk_op *op, nk_status **status);
NK_API void *nk_op_user_data(const nk_op *op);

NK_API void nk_op_cancel(nk_op *op);
NK_API void nk_op_release(nk_op *op);

#define NK_AUTO __attribute__((cleanup(nk_op_release_variable)))
static inline void nk_op_release_variable(nk_op **op)
{
    nk_op_release(*op);
}

NK_API int nk_client_fd(const nk_client *client);
NK_API nk_op *nk_client_next(nk_client *client);

#ifdef __cplusplus
}
#endif

#endif
