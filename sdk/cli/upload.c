#include "output.h"
#include "run.h"

#include <string.h>

static nk_error *start(nk_client *client, const arguments *given, nk_op **op)
{
    nk_request request = {
        NK_REQUEST_INIT,
        .key = given->key,
        .name = given->name,
        .source = nk_file(given->operand),
        .overwrite = given->overwrite,
        .if_match = given->if_match,
        .part_size = given->part_size,
        .concurrency = given->concurrency,
        .lease = given->lease,
        .deadline = given->deadline,
    };
    return nk_upload_start(client, &request, op);
}

static nk_error *print(nk_op *op, int *exit_code)
{
    nk_receipt *receipt;
    nk_error *error = nk_op_result(op, &receipt);
    if (!error)
        *exit_code = print_receipt(receipt);
    nk_receipt_free(receipt);
    return error;
}

/* A path such as "dir/" or "." has no base name. Any name will do then: its fault is the source. */
static const char *default_name(const char *path)
{
    const char *name = basename(path);
    return name[strspn(name, ".")] || strlen(name) > 2 ? name : "unnamed";
}

static int upload(const arguments *given)
{
    arguments named = *given;
    if (!named.name)
        named.name = default_name(given->operand);
    return run_errand((errand){start, print}, &named);
}

const verb upload_verb = {
    VERB_UPLOAD,
    "upload",
    "FILE",
    "Publish a file exactly once, or replay the receipt if its key already has.",
    "nk upload 42.pdf --store s3://invoices/2026 --key invoice-42",
    upload,
};
