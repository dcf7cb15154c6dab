/* The command line, and the source that it names. */
#pragma once

#include <nk/s3.h>

#include <stdio.h>

typedef enum verb_id {
    VERB_UPLOAD = 1,
    VERB_RECONCILE = 2,
    VERB_LIST = 4,
    VERB_REAP = 8,
    VERB_VERIFY = 16,
    VERB_DOCTOR = 32,
    VERB_CONTRACT = 64,
    VERB_FORGET = 128,
    VERB_STAGE = 256,
    VERB_COMMIT = 512,
    VERB_ABORT = 1024,
    VERB_GET = 2048,
} verb_id;

#define LISTED_STATES                                                                              \
    "incomplete, aborted, committing, committed, closed, directory, retired or forgotten"

enum {
    MAX_PAIRS = 128,
    MAX_GLOBS = 1024,
};

typedef struct pairs {
    nk_pair items[MAX_PAIRS];
    size_t count;
} pairs;

typedef struct globs {
    const char **items; /* None is empty. */
    size_t count;
} globs;

typedef struct exact_size {
    bool given;
    uint64_t bytes;
} exact_size;

typedef struct arguments {
    const char *operand;
    const char *destination; /* For get, in place of the operand. */
    char **command;          /* With --exec, in place of the operand. It ends with NULL. */
    bool stages;             /* The verb is stage. */
    bool exec, until_eof, set, follow_links, quiet;
    globs excludes;
    exact_size size;
    const char *guessed_type; /* From guess_type, for the upload of one file. */
    const char *store, *ledger, *key, *name, *if_match, *digest;
    bool overwrite, keep_staging, no_ledger, fence, retire, json, help;
    nk_checksum checksum;
    uint64_t part_size, size_hint, rate_limit;
    unsigned concurrency, max_attempts;
    unsigned files_at_once; /* Of a directory. It follows from `concurrency` and the store. */
    nk_duration lease, deadline, cleanup_deadline, request_timeout;

    const char *state, *prefix, *metrics_file;
    nk_duration older_than;
    bool dry_run, full, staged, deep, verbose;

    const char *profile, *bucket_owner, *customer_key_file;
    bool requester_pays;
    /* Any option that is stored from here on sets `describes_object`. */
    const char *encryption, *lock_mode;
    pairs metadata, tags;
    nk_object_options object;
    bool describes_object;
} arguments;

typedef struct verb {
    verb_id id;
    const char *name;
    const char *operand;          /* NULL if it takes none. */
    int (*run)(arguments *given); /* Returns the exit code. */
    const char *summary, *example;
} verb;

/* arguments.c. A function that returns false or NULL has printed a usage error. */

/* `verbs` ends with one that has no name. */
const verb *find_verb(const verb *verbs, const char *word);
/* `words` are those after the verb, and end with NULL. */
bool parse_arguments(const verb *action, char **words, arguments *given);
bool read_customer_key(const char *path, unsigned char key[NK_S3_CUSTOMER_KEY_SIZE]);
void print_verb_help(const verb *action);

/* mime.c */

/* The content type that goes with the extension of `name`, which may be NULL. It is NULL if there
 * is none, if the store keeps no types, or with --content-type. It lasts as long as the process. */
const char *guess_type(const arguments *given, const char *name);

/* source.c */

/* The descriptor that a path such as /dev/fd/3 stands for, or -1. "-" is `standard`. */
int descriptor_named(const char *path, int standard);
bool reads_directory(const arguments *given);
bool reads_standard_input(const arguments *given);
/* Also true with --exec. */
bool reads_stream(const arguments *given);
bool reads_terminal(const arguments *given);
/* Whether nk opens the stream itself. Its writer is then cut off when nk ends. */
bool reads_fifo(const arguments *given);
/* Refuses a closed descriptor, and a directory's options for anything else, with a usage error.
 * Call it before anything is opened, since a new descriptor would take the closed one's number. */
bool check_source(const arguments *given);
/* Opens a FIFO, for the rest of the run and without waiting for its writer. */
nk_source source_of(const arguments *given);
/* Otherwise the store is a directory. */
bool is_on_a_server(const arguments *given);
