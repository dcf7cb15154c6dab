/* nk upload and nk stage: checking the options, and the upload of one file or stream. A directory
 * goes on to directory.c or set.c, and --exec to exec.c. */
#include "run.h"

#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
    DEFAULT_CONCURRENCY = 8,
    DEFAULT_SET_CONCURRENCY = 32,
    DEFAULT_FILES_ON_A_SERVER = 64, /* A small file spends its time waiting for replies. */
    MAX_CONCURRENCY = 256,
    FIXED_DESCRIPTORS = 12,
    /* On a directory store. Otherwise they serve the file, and two requests with their lookups. */
    DESCRIPTORS_PER_FILE = 7,
};

nk_error *start_upload(nk_client *client, const arguments *given, nk_source source,
                       nk_on_progress *on_progress, void *user_data, nk_op **op)
{
    nk_object_options object = given->object;
    if (given->guessed_type)
        object.content_type = given->guessed_type;
    nk_request request = {
        NK_REQUEST_INIT,
        .key = given->key,
        .name = given->name,
        .source = given->size.given ? nk_sized(source, given->size.bytes) : source,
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
        .object = given->describes_object || given->guessed_type ? &object : NULL,
    };
    if (given->stages)
        return nk_stage_start(client, &request, op);
    return given->no_ledger ? nk_put_start(client, &request, op)
                            : nk_upload_start(client, &request, op);
}

nk_source unreadable_source(void)
{
    return nk_file("/");
}

/* The library checks a request as it starts, and opens the source before it turns to the store. */
nk_error *rehearse_upload(nk_client *client, const arguments *given, nk_source source)
{
    NK_AUTO nk_op *op = NULL;
    nk_error *error = start_upload(client, given, source, NULL, NULL, &op);
    if (!error)
        nk_op_wait(op, NK_FOREVER);
    return error;
}

nk_error *report_upload(run *self, nk_op *op)
{
    nk_status *status = NULL;
    nk_receipt *receipt = NULL;
    nk_error *error = self->given->stages ? nk_op_status(op, &status) : nk_op_result(op, &receipt);
    if (!error)
        self->exit_code = status ? print_staged(status) : print_receipt(receipt);
    nk_status_free(status);
    nk_receipt_free(receipt);
    return error;
}

static nk_error *send_once(run *self, const arguments *given, nk_source source, op_waiter *await)
{
    NK_AUTO nk_op *op = NULL;
    nk_error *error = start_upload(self->client, given, source,
                                   progress_begin(given) ? progress_set : NULL, NULL, &op);
    if (!error)
        await(self, op);
    progress_end();
    return error ? error : report_upload(self, op);
}

static bool met_other_staging(const nk_error *error)
{
    return error && nk_error_code(error) == NK_REASON_KEY_STAGED &&
           !nk_error_source_consumed(error);
}

/* A kept staging serves only an upload with the same options. One that was staged with no content
 * type must not be refused for a type that nobody asked for, so the upload is tried without it. */
nk_error *send_source(run *self, nk_source source, op_waiter *await)
{
    arguments given = *self->given;
    given.guessed_type = guess_type(&given, given.name);
    if (!given.guessed_type)
        given.guessed_type = guess_type(&given, given.operand);
    nk_error *first = send_once(self, &given, source, await);
    if (!given.guessed_type || !met_other_staging(first) || self->signal)
        return first;
    given.guessed_type = NULL;
    given.deadline = time_left();
    nk_error *second = send_once(self, &given, source, await);
    bool is_no_better = met_other_staging(second);
    nk_error_free(is_no_better ? second : first);
    return is_no_better ? first : second;
}

static nk_error *upload_one(run *self)
{
    self->source_consumed = reads_fifo(self->given);
    return send_source(self, source_of(self->given), await_result);
}

/* A path such as "missing/" has no base name. It gets any name, so the error is about the path. */
static const char *default_name(const char *path)
{
    const char *name = basename(path);
    return name[strspn(name, ".")] || strlen(name) > 2 ? name : "unnamed";
}

static bool check_set(const arguments *given)
{
    if (given->overwrite || given->if_match)
        return usage_error("--%s does not go with --set, since a set replaces nothing",
                           given->overwrite ? "overwrite" : "if-match");
    if (given->no_ledger)
        return usage_error("--no-ledger does not go with --set, since a set needs its record");
    if (given->until_eof || given->size_hint)
        return usage_error("--%s is for a stream, and does not go with --set",
                           given->until_eof ? "until-eof" : "size-hint");
    return (given->name && *given->name) ||
           usage_error("--set needs a prefix for its files: give --name PREFIX");
}

static bool check_directory(const arguments *given)
{
    if (!*given->key)
        return usage_error("the key is empty");
    if (given->concurrency > MAX_CONCURRENCY)
        return usage_error("the concurrency is %u, and the limit is %d", given->concurrency,
                           MAX_CONCURRENCY);
    if (given->set)
        return check_set(given);
    if (given->stages)
        return usage_error("%s is a directory, which nk stage takes only with --set",
                           given->operand);
    if (given->size.given || given->until_eof)
        return usage_error("--%s is for one object, not for a directory",
                           given->until_eof ? "until-eof" : "size");
    return !given->if_match || usage_error("--if-match is for one object, not for a directory");
}

/* Files that fight over too few descriptors would all fail. */
static unsigned fit_to_descriptors(unsigned concurrency)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    rlim_t spare = limit.rlim_cur - MIN(limit.rlim_cur, FIXED_DESCRIPTORS);
    return (unsigned)MAX(MIN(concurrency, spare / DESCRIPTORS_PER_FILE), 1);
}

static void choose_concurrency(arguments *given)
{
    unsigned parts = given->set ? DEFAULT_SET_CONCURRENCY : DEFAULT_CONCURRENCY;
    unsigned files = is_on_a_server(given) ? DEFAULT_FILES_ON_A_SERVER : DEFAULT_CONCURRENCY;
    if (given->concurrency)
        parts = files = given->concurrency;
    given->concurrency = fit_to_descriptors(parts);
    given->files_at_once = fit_to_descriptors(files);
}

static int upload_tree(arguments *given)
{
    size_t length = given->name ? strlen(given->name) : 0;
    while (length > 0 && given->name[length - 1] == '/')
        length--;
    if (given->name && !(given->name = strndup(given->name, length))) {
        print_note("cannot start: out of memory");
        return EXIT_UNAVAILABLE;
    }
    if (!check_directory(given))
        return EXIT_INVALID_REQUEST;
    choose_concurrency(given);
    return run_on_store(given->set ? upload_set : upload_directory, given);
}

static bool check_combination(const arguments *given)
{
    if (given->until_eof && (given->exec || given->size.given))
        return usage_error("--until-eof commits whatever arrives, and --%s does not: give only one",
                           given->exec ? "exec" : "size");
    if (given->size.given && given->size_hint)
        return usage_error("--size leaves nothing for --size-hint to say: give only one");
    return !given->no_ledger || !reads_stream(given) ||
           usage_error("--no-ledger takes a file, not a stream");
}

/* Whether nothing would tell a whole stream from one that was cut short. After nk stage, the
 * caller tells by committing. */
static bool lacks_end(const arguments *given)
{
    return reads_stream(given) && !given->stages && !given->exec && !given->size.given &&
           !given->until_eof;
}

/* This comes after the store is open, because the advice repeats the store's URL, and one that
 * does not open may hold a password. */
static nk_error *refuse(run *self)
{
    refuse_stream(self->given);
    self->exit_code = EXIT_INVALID_REQUEST;
    return NULL;
}

/* refuse_stream asks for the name itself. */
static bool check_name(const arguments *given)
{
    if (given->name || lacks_end(given))
        return true;
    if (reads_standard_input(given))
        return usage_error("standard input has no name: give --name NAME");
    return !reads_stream(given) || usage_error("a stream has no name: give --name NAME");
}

int upload_main(arguments *given)
{
    if (!check_source(given) || !check_combination(given) || !check_name(given))
        return EXIT_INVALID_REQUEST;
    if (lacks_end(given))
        return run_on_store(refuse, given);
    if (reads_directory(given))
        return upload_tree(given);
    if (given->exec)
        return upload_exec(given);
    if (!given->name)
        given->name = default_name(given->operand);
    return run_on_store(upload_one, given);
}

int stage_main(arguments *given)
{
    given->stages = true;
    return upload_main(given);
}
