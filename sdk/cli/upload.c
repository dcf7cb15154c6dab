#include "upload.h"

#include "object.h"
#include "output.h"
#include "run.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_CONCURRENCY = 8
};

static bool reads_standard_input(const arguments *given)
{
    return strcmp(given->operand, "-") == 0;
}

/* A file on standard input can be read again, so it can resume and needs no memory for parts. */
static nk_source source_of(const arguments *given)
{
    if (!reads_standard_input(given))
        return nk_file(given->operand);
    struct stat status;
    off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (position >= 0 && fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size > position)
        return nk_descriptor(STDIN_FILENO, (uint64_t)position, NK_TO_END);
    return nk_stream(STDIN_FILENO, given->size_hint);
}

nk_error *start_upload(nk_client *client, const arguments *given, nk_source source, void *user_data,
                       nk_op **op)
{
    nk_request request = {
        NK_REQUEST_INIT,
        .key = given->key,
        .name = given->name,
        .source = source,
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

static nk_error *start(nk_client *client, const arguments *given, nk_op **op)
{
    return start_upload(client, given, source_of(given), NULL, op);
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

/* Checked before anything is opened, which would take a closed standard input's number. */
static bool check_standard_input(const arguments *given)
{
    if (!given->name)
        return usage_error("standard input has no name: give --name NAME");
    return fcntl(STDIN_FILENO, F_GETFD) >= 0 || usage_error("standard input is closed");
}

static int upload(const arguments *given)
{
    arguments named = *given;
    if ((reads_standard_input(given) && !check_standard_input(given)) ||
        !finish_object_options(&named))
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
