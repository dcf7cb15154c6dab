/* The command line. One table of options drives both the parser and the help. */
#include "output.h"
#include "quantities.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef enum value_type {
    FLAG,
    TEXT,
    SIZE,
    EXACT_SIZE,
    COUNT,
    DURATION,
    PAIR,
    GLOB,
    CHECKSUM,
} value_type;

typedef struct option {
    const char *name, *placeholder;
    value_type type;
    size_t offset;
    unsigned verbs, required_by;
    const char *help;
} option;

#define AT(field) offsetof(arguments, field)

enum {
    SENDING = VERB_UPLOAD | VERB_STAGE,
    READING = VERB_GET | VERB_VERIFY,
    ON_A_KEY = SENDING | READING | VERB_COMMIT | VERB_ABORT | VERB_RECONCILE | VERB_FORGET,
    ANY_VERB = ON_A_KEY | VERB_LIST | VERB_REAP | VERB_DOCTOR,
    WRITING = ANY_VERB & ~(READING | VERB_LIST),
};

static const option options[] = {
    {"store", "STORE", TEXT, AT(store), ANY_VERB, ANY_VERB,
     "s3://bucket[/prefix], az://container[/prefix] or a directory (default: $NK_STORE)"},
    {"key", "KEY", TEXT, AT(key), ON_A_KEY, ON_A_KEY,
     "the idempotency key, which publishes at most once"},
    {"name", "NAME", TEXT, AT(name), SENDING, 0,
     "the object's name (default: the file's base name), or a directory's prefix"},
    {"set", "", FLAG, AT(set), SENDING, 0,
     "publish a directory's files all or none, with NAME/_SUCCESS last"},
    {"exec", "", FLAG, AT(exec), SENDING, 0,
     "run the command after --, and commit its output only if it exits 0"},
    {"size", "SIZE", EXACT_SIZE, AT(size), SENDING, 0, "commit only at exactly this size"},
    {"until-eof", "", FLAG, AT(until_eof), SENDING, 0,
     "commit a stream wherever it ends, even if its producer died"},
    {"follow-links", "", FLAG, AT(follow_links), SENDING | VERB_VERIFY, 0,
     "also follow symbolic links that lead out of the directory"},
    {"exclude", "GLOB", GLOB, AT(excludes), SENDING | VERB_VERIFY, 0,
     "leave out the directory's files and folders that match; may be repeated"},
    {"quiet", "", FLAG, AT(quiet), SENDING, 0,
     "for a directory, print only failures, the tally and the result"},
    {"overwrite", "", FLAG, AT(overwrite), SENDING | VERB_GET, 0, "replace what is there"},
    {"if-match", "ETAG", TEXT, AT(if_match), SENDING, 0,
     "replace the object only if it has this ETag"},
    {"part-size", "SIZE", SIZE, AT(part_size), SENDING, 0, "bytes in a part (default: 8MiB)"},
    {"concurrency", "N", COUNT, AT(concurrency), SENDING | VERB_GET, 0,
     "parts in flight (default: 8; 32 for a set; 64 small files to a server)"},
    {"lease", "TIME", DURATION, AT(lease), SENDING, 0,
     "how long others wait if this upload falls silent (default: 30s)"},
    {"checksum", "sha256|crc32c", CHECKSUM, AT(checksum), SENDING, 0,
     "what the store verifies (default: sha256)"},
    {"no-ledger", "", FLAG, AT(no_ledger), VERB_UPLOAD, 0,
     "one request; the key lasts only as long as the object"},
    {"keep-staging", "", FLAG, AT(keep_staging), SENDING, 0,
     "after a failure, leave the parts for the next run to resume"},
    {"size-hint", "SIZE", SIZE, AT(size_hint), SENDING, 0,
     "the expected size of a stream, if over 10,000 parts"},
    {"content-type", "TYPE", TEXT, AT(object.content_type), SENDING, 0,
     "the object's Content-Type"},
    {"cache-control", "TEXT", TEXT, AT(object.cache_control), SENDING, 0, "its Cache-Control"},
    {"content-encoding", "TEXT", TEXT, AT(object.content_encoding), SENDING, 0,
     "its Content-Encoding"},
    {"content-disposition", "TEXT", TEXT, AT(object.content_disposition), SENDING, 0,
     "its Content-Disposition"},
    {"metadata", "NAME=VALUE", PAIR, AT(metadata), SENDING, 0, "user metadata; may be repeated"},
    {"tag", "NAME=VALUE", PAIR, AT(tags), SENDING, 0, "a tag; may be repeated"},
    {"storage-class", "CLASS", TEXT, AT(object.storage_class), SENDING, 0,
     "such as STANDARD_IA, or Cool on Azure"},
    {"acl", "ACL", TEXT, AT(object.acl), WRITING, 0, "a canned ACL, such as private"},
    {"sse", "s3|kms|dsse", TEXT, AT(encryption), WRITING, 0,
     "have the store encrypt the object, and the records if a policy demands it"},
    {"sse-kms-key-id", "ID", TEXT, AT(object.kms_key_id), WRITING, 0, "the key for --sse kms"},
    {"lock-mode", "MODE", TEXT, AT(lock_mode), SENDING, 0, "Object Lock: governance or compliance"},
    {"retain-until", "DATE", TEXT, AT(object.retain_until), SENDING, 0,
     "the lock's end, such as 2040-01-31T00:00:00Z"},
    {"legal-hold", "", FLAG, AT(object.legal_hold), SENDING, 0, "place a legal hold"},
    {"digest", "DIGEST", TEXT, AT(digest), VERB_COMMIT, 0, "commit only content with this digest"},
    {"fence", "", FLAG, AT(fence), VERB_RECONCILE, 0,
     "close the key for ever if it has not committed"},
    {"retire", "", FLAG, AT(retire), VERB_RECONCILE, 0,
     "fence, and end the key even if nobody can know whether it published"},
    {"state", "STATE", TEXT, AT(state), VERB_LIST, 0, "only keys that are " LISTED_STATES},
    {"prefix", "TEXT", TEXT, AT(prefix), VERB_LIST, 0, "only keys that begin with this"},
    {"older-than", "TIME", DURATION, AT(older_than), VERB_REAP, 0,
     "how long a dead upload is left for a resume (default: 24h)"},
    {"staged", "", FLAG, AT(staged), VERB_REAP, 0,
     "also give up what nk stage has kept for longer than --older-than"},
    {"dry-run", "", FLAG, AT(dry_run), SENDING | VERB_REAP, 0, "only say what would be done"},
    {"full", "", FLAG, AT(full), VERB_REAP, 0, "also read the records that the last reap settled"},
    {"deep", "", FLAG, AT(deep), VERB_VERIFY, 0,
     "also download what is stored and hash it; the file is then optional"},
    {"deadline", "TIME", DURATION, AT(deadline), ANY_VERB, 0,
     "when to stop and report (default: never)"},
    {"cleanup-deadline", "TIME", DURATION, AT(cleanup_deadline), ANY_VERB, 0,
     "how long cleanup may take after the result (default: 30s)"},
    {"max-attempts", "N", COUNT, AT(max_attempts), ANY_VERB, 0,
     "how often a request is tried; 1 turns retries off (default: 8)"},
    {"request-timeout", "TIME", DURATION, AT(request_timeout), ANY_VERB, 0,
     "how long a request may move no byte (default: 30s)"},
    {"limit-rate", "SIZE", SIZE, AT(rate_limit), SENDING | READING, 0,
     "the most bytes of content a second"},
    {"ledger", "STORE", TEXT, AT(ledger), ANY_VERB, 0,
     "where the records are kept (default: $NK_LEDGER, or in the store)"},
    {"profile", "NAME", TEXT, AT(profile), ANY_VERB, 0, "the AWS profile (default: $AWS_PROFILE)"},
    {"expected-bucket-owner", "ID", TEXT, AT(bucket_owner), ANY_VERB, 0,
     "fail if another account owns the bucket"},
    {"requester-pays", "", FLAG, AT(requester_pays), ANY_VERB, 0,
     "agree to be charged for requests to a Requester Pays bucket"},
    {"sse-c-key-file", "FILE", TEXT, AT(customer_key_file), ANY_VERB, 0,
     "your own encryption key: 32 bytes, or their base64"},
    {"json", "", FLAG, AT(json), ANY_VERB | VERB_CONTRACT, 0,
     "print each result as one line of JSON"},
    {"verbose", "", FLAG, AT(verbose), ANY_VERB, 0, "log each request and phase (also -v)"},
    {"metrics", "FILE", TEXT, AT(metrics_file), ANY_VERB, 0,
     "write this run's metrics there, as Prometheus text"},
    {"help", "", FLAG, AT(help), ANY_VERB | VERB_CONTRACT, 0, "print this help"},
};

enum {
    OPTION_COUNT = sizeof options / sizeof options[0],
    MAX_WORD = 32,
    MIN_ABBREVIATION = 3,
    BASE64_KEY_LENGTH = 44,
};

/* Guessing what a mistyped word was meant to be */

typedef struct hint {
    const char *typed;
    size_t length;
    const char *best; /* NULL while no candidate is close. */
    size_t distance;
} hint;

static bool same_letter(char typed, char meant)
{
    return (typed == '_' ? '-' : tolower((unsigned char)typed)) == meant;
}

/* How many letters are missing, extra, wrong, or swapped with their neighbour. */
static size_t edit_distance(const char *typed, size_t rows, const char *meant, size_t columns)
{
    size_t cost[MAX_WORD + 1][MAX_WORD + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t replaced = cost[i - 1][j - 1] + !same_letter(typed[i - 1], meant[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, replaced);
            if (i > 1 && j > 1 && same_letter(typed[i - 1], meant[j - 2]) &&
                same_letter(typed[i - 2], meant[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

static void hint_consider(hint *self, const char *candidate)
{
    size_t length = strlen(candidate);
    if (self->length > MAX_WORD || length > MAX_WORD)
        return;
    size_t distance = edit_distance(self->typed, self->length, candidate, length);
    bool abbreviates =
        self->length >= MIN_ABBREVIATION && strncasecmp(self->typed, candidate, self->length) == 0;
    if ((abbreviates || distance <= length / 3) && (!self->best || distance < self->distance)) {
        self->best = candidate;
        self->distance = distance;
    }
}

/* Parsing */

const verb *find_verb(const verb *verbs, const char *word)
{
    hint guess = {word, .length = strlen(word)};
    for (const verb *action = verbs; action->name; action++) {
        if (strcmp(word, action->name) == 0)
            return action;
        hint_consider(&guess, action->name);
    }
    if (word[0] == '-')
        usage_error("nk needs a verb before \"%s\", such as upload or reconcile", word);
    else if (guess.best)
        usage_error("nk has no verb \"%s\": did you mean %s?", word, guess.best);
    else
        usage_error("nk has no verb \"%s\"", word);
    return NULL;
}

typedef struct parser {
    const verb *action;
    char **words;
    arguments *given;
    bool seen[OPTION_COUNT];
} parser;

static const option *find_option(const char *name, size_t length)
{
    for (const option *known = options; known < options + OPTION_COUNT; known++)
        if (strlen(known->name) == length && strncmp(known->name, name, length) == 0)
            return known;
    return NULL;
}

static const char *parse_checksum(const char *word, nk_checksum *checksum)
{
    if (strcasecmp(word, "sha256") == 0)
        *checksum = NK_CHECKSUM_SHA256;
    else if (strcasecmp(word, "crc32c") == 0)
        *checksum = NK_CHECKSUM_CRC32C;
    return *checksum ? NULL : "is neither sha256 nor crc32c";
}

/* The name is copied, since the advice repeats the word as it was typed. */
static const char *add_pair(const char *word, pairs *list)
{
    const char *equals = strchr(word, '=');
    if (!equals || equals == word)
        return "is not NAME=VALUE";
    if (list->count == MAX_PAIRS)
        return "is one too many";
    char *name = strndup(word, (size_t)(equals - word));
    list->items[list->count++] = (nk_pair){name, equals + 1};
    return name ? NULL : "does not fit in memory";
}

static const char *add_glob(const char *word, globs *list)
{
    static const char *items[MAX_GLOBS];
    if (!word[strspn(word, "/")])
        return "names nothing in the directory";
    if (list->count == MAX_GLOBS)
        return "is one too many";
    setlocale(LC_CTYPE, "C.UTF-8"); /* So that "?" matches a character, and not a byte. */
    list->items = items;
    list->items[list->count++] = word;
    return NULL;
}

/* Returns what is wrong with the value, or NULL. */
static const char *store_value(const option *known, char *value, arguments *given)
{
    given->describes_object |= known->offset >= AT(encryption);
    void *field = (char *)given + known->offset;
    switch (known->type) {
    case FLAG:
        *(bool *)field = true;
        return NULL;
    case TEXT:
        *(const char **)field = value;
        return NULL;
    case PAIR:
        return add_pair(value, field);
    case GLOB:
        return add_glob(value, field);
    case CHECKSUM:
        return parse_checksum(value, field);
    case SIZE:
        return parse_size(value, field);
    case EXACT_SIZE:
        ((exact_size *)field)->given = true;
        return parse_exact_size(value, &((exact_size *)field)->bytes);
    case COUNT:
        return parse_count(value, field);
    case DURATION:
        return parse_duration(value, field);
    }
    return NULL;
}

static bool looks_like_option(const char *word)
{
    return strncmp(word, "--", 2) == 0 && find_option(word + 2, strcspn(word + 2, "="));
}

/* An empty shell variable must not turn `--key $KEY --json` into the key "--json". */
static bool take_value(parser *self, const option *known, char **value)
{
    if (known->type == FLAG)
        return !*value || usage_error("--%s takes no value", known->name);
    if (*value)
        return true;
    if (!*self->words || looks_like_option(*self->words))
        return usage_error("--%s needs a value: --%s %s", known->name, known->name,
                           known->placeholder);
    *value = *self->words++;
    return true;
}

static bool refuse_option(const verb *action, const char *word, size_t length)
{
    size_t dashes = strspn(word, "-");
    hint guess = {word + dashes, .length = length - dashes};
    for (const option *known = options; known < options + OPTION_COUNT; known++)
        if (known->verbs & action->id)
            hint_consider(&guess, known->name);
    if (guess.best)
        return usage_error("nk %s has no option %.*s: did you mean --%s?", action->name,
                           (int)length, word, guess.best);
    return usage_error("nk %s has no option %.*s", action->name, (int)length, word);
}

static bool parse_option(parser *self, char *word)
{
    size_t length = strcspn(word, "=");
    const option *known = word[1] == '-' ? find_option(word + 2, length - 2) : NULL;
    if (!known || !(known->verbs & self->action->id))
        return refuse_option(self->action, word, length);
    bool repeats = known->type == FLAG || known->type == PAIR || known->type == GLOB;
    if (self->seen[known - options] && !repeats)
        return usage_error("--%s is given twice", known->name);
    self->seen[known - options] = true;

    char *value = word[length] ? word + length + 1 : NULL;
    if (!take_value(self, known, &value))
        return false;
    const char *fault = store_value(known, value, self->given);
    return !fault || usage_error("--%s: \"%s\" %s", known->name, value, fault);
}

static bool refuse_beside_exec(const char *word)
{
    return usage_error(
        "--exec does not expect \"%s\": it takes no file, and its command goes last, "
        "after --",
        word);
}

static bool parse_operand(parser *self, const char *word)
{
    /* AzCopy takes its destination so. Any other error would quote the secret. */
    if (strstr(word, "://") && strstr(word, "sig="))
        return usage_error("nk takes no URL with a SAS: give the store with --store, and put the "
                           "SAS in AZURE_STORAGE_SAS_TOKEN");
    if (self->given->exec)
        return refuse_beside_exec(word);
    if (!self->action->operand || self->given->operand)
        return usage_error("nk %s does not expect \"%s\"", self->action->name, word);
    self->given->operand = word;
    return true;
}

static bool check_complete(const verb *action, const arguments *given)
{
    if (given->exec && given->operand)
        return refuse_beside_exec(given->operand);
    if (given->exec && (!given->command || !*given->command))
        return usage_error("--exec needs a command: put -- COMMAND [ARG]... last");
    if (action->operand && action->operand[0] != '[' && !given->operand && !given->exec)
        return usage_error("nk %s needs a %s", action->name, action->operand);
    for (const option *known = options; known < options + OPTION_COUNT; known++) {
        const void *field = (const char *)given + known->offset;
        if (known->required_by & action->id && !*(const char *const *)field)
            return usage_error("nk %s needs --%s %s", action->name, known->name,
                               known->placeholder);
    }
    return true;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool finish_object_options(arguments *given);

bool parse_arguments(const verb *action, char **words, arguments *given)
{
    *given = (arguments){.store = variable("NK_STORE"), .ledger = variable("NK_LEDGER")};
    parser self = {.action = action, .words = words, .given = given};
    bool only_operands = false;
    for (char *word; (word = *self.words);) {
        self.words++;
        if (only_operands || word[0] != '-' || !word[1]) {
            if (!parse_operand(&self, word))
                return false;
        } else if (strcmp(word, "--") == 0 && given->exec) {
            given->command = self.words;
            break;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (strcmp(word, "-h") == 0) {
            given->help = true;
        } else if (strcmp(word, "-v") == 0) {
            given->verbose = true;
        } else if (!parse_option(&self, word)) {
            return false;
        }
    }
    return given->help || (check_complete(action, given) && finish_object_options(given));
}

void print_verb_help(const verb *action)
{
    printf("Usage: nk %s", action->name);
    if (action->operand)
        printf(" %s", action->operand);
    for (const option *known = options; known < options + OPTION_COUNT; known++)
        if (known->required_by & action->id)
            printf(" --%s %s", known->name, known->placeholder);
    puts(" [OPTION]...");
    if (action->id & SENDING)
        printf("   or: nk %s --exec --store STORE --key KEY --name NAME [OPTION]... -- COMMAND "
               "[ARG]...\n",
               action->name);
    printf("%s\n\n", action->summary);
    for (const option *known = options; known < options + OPTION_COUNT; known++)
        if (known->verbs & action->id)
            printf("  --%s %-*s %s\n", known->name, 24 - (int)strlen(known->name),
                   known->placeholder, known->help);
    printf("\nExample:\n  %s\n", action->example);
}

bool is_on_a_server(const arguments *given)
{
    return strstr(given->store, "://");
}

/* Options for S3 */

/* As raw bytes, or as base64 on one line. */
static bool decode_key(char *text, size_t length, unsigned char key[NK_S3_CUSTOMER_KEY_SIZE])
{
    if (length == NK_S3_CUSTOMER_KEY_SIZE) {
        memcpy(key, text, length);
        return true;
    }
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    text += strspn(text, " \t\r\n");
    size_t digits = strcspn(text, " \t\r\n");
    unsigned char decoded[NK_S3_CUSTOMER_KEY_SIZE + 1];
    bool whole = digits == BASE64_KEY_LENGTH && !text[digits + strspn(text + digits, " \t\r\n")] &&
                 strcspn(text, "=") == BASE64_KEY_LENGTH - 1 &&
                 EVP_DecodeBlock(decoded, (unsigned char *)text, BASE64_KEY_LENGTH) > 0;
    if (whole)
        memcpy(key, decoded, NK_S3_CUSTOMER_KEY_SIZE);
    explicit_bzero(decoded, sizeof decoded);
    return whole;
}

bool read_customer_key(const char *path, unsigned char key[NK_S3_CUSTOMER_KEY_SIZE])
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return usage_error("--sse-c-key-file: cannot read %s: %s", path, strerror(errno));
    char text[256] = {0};
    setvbuf(file, NULL, _IONBF, 0); /* So that `text` is the only copy. */
    bool decoded = decode_key(text, fread(text, 1, sizeof text - 1, file), key);
    fclose(file);
    explicit_bzero(text, sizeof text);
    return decoded || usage_error("--sse-c-key-file: %s holds neither %d bytes nor their base64",
                                  path, NK_S3_CUSTOMER_KEY_SIZE);
}

static bool is_word(const char *given, const char *word)
{
    return given && strcasecmp(given, word) == 0;
}

static bool finish_object_options(arguments *given)
{
    nk_object_options *object = &given->object;
    object->size = sizeof *object;
    object->metadata = given->metadata.items;
    object->metadata_count = given->metadata.count;
    object->tags = given->tags.items;
    object->tag_count = given->tags.count;

    if (is_word(given->encryption, "s3") || is_word(given->encryption, "AES256"))
        object->encryption = NK_SSE_S3;
    else if (is_word(given->encryption, "kms") || is_word(given->encryption, "aws:kms"))
        object->encryption = NK_SSE_KMS;
    else if (is_word(given->encryption, "dsse") || is_word(given->encryption, "aws:kms:dsse"))
        object->encryption = NK_SSE_KMS_DSSE;
    else if (given->encryption)
        return usage_error("--sse: \"%s\" is neither s3 nor kms nor dsse", given->encryption);

    if (is_word(given->lock_mode, "governance"))
        object->lock_mode = NK_LOCK_GOVERNANCE;
    else if (is_word(given->lock_mode, "compliance"))
        object->lock_mode = NK_LOCK_COMPLIANCE;
    else if (given->lock_mode)
        return usage_error("--lock-mode: \"%s\" is neither governance nor compliance",
                           given->lock_mode);
    return true;
}
