#include "upload.h"

#include "advice.h"
#include "object.h"
#include "output.h"
#include "progress.h"
#include "run.h"
#include "source.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_CONCURRENCY = 8
};

nk_error *start_upload(nk_client *client, const arguments *given, nk_source source,
                       nk_on_progress *on_progress, void *user_data, nk_op **op)
{
    nk_request request = {
        NK_REQUEST_INIT,
        .key = given->key,
        .name = given->name,
        .source = source,
        .on_progress = on_progress,
        .user_data = user_data,
        .checksum = given->checksum,
        .overwrite = given->overwrite,
        .if_match = given->if_match,
        .part_size = given->part_size,
        .concurrency = given->concurrency,
        .lease = given->lease,
        .deadline = given->deadline,
        .keep_staging = given->keep_staging,
        .object = given->describes_object ? &given->object : NULL,
    };
    return given->no_ledger ? nk_put_start(client, &request, op)
                            : nk_upload_start(client, &request, op);
}

bool begin_progress(const arguments *given)
{
    bool reads_terminal = reads_standard_input(given) && isatty(STDIN_FILENO);
    return !given->verbose && !reads_terminal && progress_begin();
}

static nk_directive show_progress(void *user_data, const nk_progress *progress)
{
    progress_set(progress->phase, progress->done, progress->total);
    return NK_CONTINUE;
}

static nk_error *start(nk_client *client, const arguments *given, nk_op **op)
{
    return start_upload(client, given, source_of(given),
                        begin_progress(given) ? show_progress : NULL, NULL, op);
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

static bool is_directory(const arguments *given)
{
    struct stat status;
    return !reads_standard_input(given) && stat(given->operand, &status) == 0 &&
           S_ISDIR(status.st_mode);
}

/* A path such as "missing/" has no base name. Any name will do then: its fault is the source. */
static const char *default_name(const char *path)
{
    const char *name = basename(path);
    return name[strspn(name, ".")] || strlen(name) > 2 ? name : "unnamed";
}

static bool check_directory(const arguments *given)
{
    if (!*given->key)
        return usage_error("the key is empty");
    return !given->if_match || usage_error("--if-match is for one object, not for a directory");
}

static bool check_name(const arguments *given)
{
    return given->name || !reads_standard_input(given) ||
           usage_error("standard input has no name: give --name NAME");
}

static int upload(const arguments *given)
{
    arguments named = *given;
    if (!check_name(given) || !check_source(given) || !finish_object_options(&named))
        return EXIT_INVALID_REQUEST;
    if (!named.concurrency)
        named.concurrency = DEFAULT_CONCURRENCY;
    if (is_directory(given))
        return check_directory(given) ? run_errand((errand){.drive = upload_directory}, &named)
                                      : EXIT_INVALID_REQUEST;
    if (!named.name)
        named.name = default_name(given->operand);
    return run_errand((errand){start, .print = print}, &named);
}

const verb upload_verb = {
    VERB_UPLOAD,
    "upload",
    "FILE|DIR|-",
    "Publish a file, a directory's files or standard input exactly once. A rerun replays the "
    "receipt.",
    "nk upload 42.pdf --store s3://invoices/2026 --key invoice-42",
    upload,
};
