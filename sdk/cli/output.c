#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_LINE = 8192
};

static bool as_json;

void output_as_json(bool json)
{
    as_json = json;
}

/* C1 controls are two bytes in UTF-8, and a terminal obeys them as it does the others. */
static size_t control_length(const unsigned char *text)
{
    if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0)
        return 2;
    return text[0] < 0x20 || text[0] == 0x7f;
}

static void write_line(FILE *stream, const char *prefix, const char *line)
{
    flockfile(stream);
    fputs(prefix, stream);
    for (const unsigned char *next = (const unsigned char *)line; *next;) {
        size_t escaped = control_length(next);
        if (escaped == 0)
            putc(*next++, stream);
        for (; escaped > 0; escaped--)
            fprintf(stream, "\\x%02x", *next++);
    }
    putc('\n', stream);
    funlockfile(stream);
}

__attribute__((format(printf, 3, 0))) static void
write_formatted(FILE *stream, const char *prefix, const char *format, va_list values)
{
    char line[MAX_LINE];
    vsnprintf(line, sizeof line, format, values);
    write_line(stream, prefix, line);
}

void print_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_formatted(stderr, "nk: ", format, values);
    va_end(values);
}

/* The exit code speaks for the key, so a result that cannot be printed does not change it. */
static void flush_result(bool written)
{
    if (fflush(stdout) != 0 || !written)
        print_note("cannot print the result: %s", strerror(errno));
}

__attribute__((format(printf, 1, 2))) static void print_text(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_formatted(stdout, "", format, values);
    va_end(values);
    flush_result(true);
}

/* Takes `object`. */
static void print_json(json_t *object)
{
    flush_result(json_dumpf(object, stdout, JSON_COMPACT) == 0 && putchar('\n') != EOF);
    json_decref(object);
}

int print_receipt(const nk_receipt *receipt)
{
    if (as_json)
        print_json(json_pack(
            "{ss ss ss sI ss sI ss ss? ss sb}", "outcome", "committed", "key",
            nk_receipt_key(receipt), "name", nk_receipt_name(receipt), "size",
            (json_int_t)nk_receipt_size(receipt), "digest", nk_receipt_digest(receipt), "part_size",
            (json_int_t)nk_receipt_part_size(receipt), "etag", nk_receipt_etag(receipt),
            "version_id", nk_receipt_version_id(receipt), "committed_at",
            nk_receipt_committed_at(receipt), "replayed", nk_receipt_replayed(receipt)));
    else
        print_text("committed%s: key \"%s\" published \"%s\" (%" PRIu64 " bytes, ETag %s) at %s",
                   nk_receipt_replayed(receipt) ? " (replayed)" : "", nk_receipt_key(receipt),
                   nk_receipt_name(receipt), nk_receipt_size(receipt), nk_receipt_etag(receipt),
                   nk_receipt_committed_at(receipt));
    return 0;
}

static const char *explain_state(nk_state state)
{
    switch (state) {
    case NK_ABSENT:
        return "has not been claimed; an upload still may commit it";
    case NK_INCOMPLETE:
        return "is being staged, or its upload died; it still may commit";
    case NK_ABORTED:
        return "was given up by its last upload; another still may commit it";
    case NK_COMMITTING:
        return "is decided, and finishing it needs permission to write";
    default:
        return "has published nothing and never will";
    }
}

int print_status(const nk_status *status)
{
    nk_state state = nk_status_state(status);
    int64_t size = nk_status_size(status);
    if (state == NK_COMMITTED)
        return print_receipt(nk_status_receipt(status));
    if (as_json)
        print_json(json_pack("{ss ss ss* so* ss*}", "outcome", nk_state_name(state), "key",
                             nk_status_key(status), "name", nk_status_name(status), "size",
                             size < 0 ? NULL : json_integer(size), "updated_at",
                             nk_status_updated_at(status)));
    else
        print_text("%s: key \"%s\" %s", nk_state_name(state), nk_status_key(status),
                   explain_state(state));
    return state == NK_COMMITTING ? EXIT_OUTCOME_UNKNOWN : EXIT_NOT_COMMITTED;
}

static void print_failure(nk_kind kind, const char *reason, nk_action action, const char *message,
                          bool source_consumed)
{
    if (as_json)
        print_json(json_pack("{ss ss ss ss ss sb}", "outcome", "error", "kind", nk_kind_name(kind),
                             "reason", reason, "action", nk_action_name(action), "message", message,
                             "source_consumed", source_consumed));
    print_note("%s (%s, %s)", message, nk_kind_name(kind), reason);
}

void print_side_error(const nk_error *error)
{
    for (; error; error = nk_error_secondary(error))
        print_note("%s", nk_error_message(error));
}

int print_error(const nk_error *error)
{
    nk_kind kind = nk_error_kind(error);
    print_failure(kind, nk_error_reason(error), nk_error_action(error), nk_error_message(error),
                  nk_error_source_consumed(error));
    if (nk_error_source_consumed(error))
        print_note("some of the input is used up: produce it again from its start");
    print_side_error(nk_error_secondary(error));
    if (kind == NK_OUTCOME_UNKNOWN)
        return EXIT_OUTCOME_UNKNOWN;
    return kind == NK_UNAVAILABLE ? EXIT_UNAVAILABLE : EXIT_INVALID_REQUEST;
}

/* JSON has no way to hold bytes that are not UTF-8. */
static void make_utf8(char *text)
{
    json_t *string = json_string(text);
    for (; !string && *text; text++)
        if ((unsigned char)*text >= 0x80)
            *text = '?';
    json_decref(string);
}

bool usage_error(const char *format, ...)
{
    char message[MAX_LINE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    make_utf8(message);
    print_failure(NK_INVALID_REQUEST, "invalid_option", NK_ACTION_CORRECT, message, false);
    print_note("see nk --help");
    return false;
}
