/* The public calls that upload. */
#include "protocol/upload.h"

#include "base/error.h"
#include "base/options.h"
#include "base/receipt.h"
#include "client/op.h"

static nk_error *verdict(void *uploader, nk_error **cause, void **value)
{
    nk_receipt *receipt = NULL;
    nk_error *error = nk_uploader_verdict(uploader, cause, &receipt);
    *value = receipt;
    return error;
}

static bool busy(const void *uploader)
{
    return ((const nk_uploader *)uploader)->reading_stream;
}

static void free_receipt(void *receipt)
{
    nk_receipt_free(receipt);
}

static void commit(void *uploader)
{
    nk_uploader_commit(uploader);
}

static void free_uploader(void *uploader)
{
    nk_uploader_free(uploader);
}

const nk_op_type nk_upload_type = {"an upload", verdict, busy, free_receipt, commit, free_uploader};

typedef enum manner {
    BLOCKING,
    STARTED,
    STAGED,
} manner;

static nk_error *start(nk_client *client, const nk_request *given, manner how, nk_op **op)
{
    *op = NULL;
    if (!client || !given)
        return nk_errorf(NK_INVALID_OPTION, "the %s is NULL", client ? "request" : "client");
    /* A size that cut a condition off would change what the upload does. */
    if (given->size < offsetof(nk_request, user_data))
        return nk_errorf(NK_INVALID_OPTION,
                         "the size of the nk_request is %zu: begin it with NK_REQUEST_INIT",
                         given->size);
    nk_request request;
    nk_uploader *uploader;
    nk_error *error = nk_read_options(&request, sizeof request, given, "nk_request");
    if (!error)
        error = nk_uploader_new(&uploader, &client->backend, &request);
    if (error)
        return error;
    uploader->holding = how == STAGED;

    nk_op_callbacks callbacks = {request.user_data, request.on_progress, nk_op_ignore_ready, NULL};
    if (how != BLOCKING) {
        callbacks.on_ready = request.on_ready;
        callbacks.on_free = request.on_free;
    }
    nk_text label = {0};
    nk_text_addf(&label, "the upload of \"%s\" under key \"%s\"", request.name, request.key);
    nk_op_plan plan = {
        .type = &nk_upload_type,
        .state = uploader,
        .work = nk_uploader_job(uploader),
        .label = nk_text_take(&label),
        .listener = &uploader->listener,
        .deadline = request.deadline,
        .callbacks = callbacks,
    };
    return nk_op_start(client, plan, op);
}

nk_error *nk_upload_start(nk_client *client, const nk_request *request, nk_op **op)
{
    return start(client, request, STARTED, op);
}

nk_error *nk_upload_stage(nk_client *client, const nk_request *request, nk_op **op)
{
    return start(client, request, STAGED, op);
}

nk_error *nk_op_result(nk_op *op, nk_receipt **receipt)
{
    void *value;
    nk_error *error = nk_op_outcome(
        op, receipt || op->type == &nk_reconcile_type ? &nk_upload_type : NULL, &value);
    if (!receipt)
        return error;
    *receipt = error ? NULL : nk_receipt_copy(value);
    return error || *receipt ? error : nk_error_in_doubt(nk_no_memory());
}

nk_error *nk_upload(nk_client *client, const nk_request *request, nk_receipt **receipt)
{
    if (receipt)
        *receipt = NULL;
    NK_AUTO nk_op *op = NULL;
    nk_error *error = nk_check_may_wait("nk_upload");
    if (!error)
        error = start(client, request, BLOCKING, &op);
    if (!op)
        return error;
    nk_op_wait(op, -1);
    return nk_op_result(op, receipt);
}
