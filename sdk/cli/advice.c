#include "advice.h"

#include "output.h"
#include "shell.h"

#include <stdlib.h>
#include <string.h>

static const verb *typed_verb;
static char *typed_words;

void advice_begin(const verb *action, char *const *words)
{
    typed_verb = action;
    size_t length;
    FILE *text = open_memstream(&typed_words, &length);
    if (!text)
        return;
    for (; *words; words++)
        shell_add_word(text, *words);
    fclose(text);
}

static void begin_command(const char *purpose, const char *verb_name)
{
    flockfile(stderr);
    fprintf(stderr, "nk: next, %s: nk %s", purpose, verb_name);
}

static void end_command(void)
{
    putc('\n', stderr);
    funlockfile(stderr);
}

static void suggest_rerun(const char *purpose, const char *added_option)
{
    begin_command(purpose, typed_verb->name);
    fprintf(stderr, "%s%s", added_option, typed_words ? typed_words : " ...");
    end_command();
}

/* Another verb, on the same store and with the same access to it. */
static void suggest(const char *purpose, const char *verb_and_options, const arguments *given,
                    const char *key)
{
    begin_command(purpose, verb_and_options);
    shell_add_option(stderr, "--store", given->store);
    shell_add_option(stderr, "--ledger", given->ledger);
    shell_add_option(stderr, "--key", key);
    shell_add_option(stderr, "--profile", given->profile);
    shell_add_option(stderr, "--expected-bucket-owner", given->bucket_owner);
    shell_add_option(stderr, "--sse-c-key-file", given->customer_key_file);
    end_command();
}

static void suggest_help(void)
{
    if (typed_verb)
        print_note("next, to correct the command: nk %s --help", typed_verb->name);
    else
        print_note("next, to see the verbs: nk --help");
}

bool usage_error(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_misuse(format, values);
    va_end(values);
    print_note("this run has changed nothing");
    suggest_help();
    return false;
}

static bool has_reason(const nk_error *error, const char *reason)
{
    return strcmp(nk_error_reason(error), reason) == 0;
}

static const char *what_is_stored(const nk_error *error)
{
    if (nk_error_kind(error) == NK_OUTCOME_UNKNOWN)
        return "the object may be published, now or later";
    if (has_reason(error, "key_reused"))
        return "this run has published nothing, and what the key published before is untouched";
    if (has_reason(error, "destination_exists") || has_reason(error, "precondition_failed"))
        return "this run has published nothing, and the name is as it was";
    if (typed_verb->id == VERB_REAP)
        return "what this run has finished or aborted stays so, and the rest is untouched";
    return "this run has published nothing";
}

static void suggest_correction(const nk_error *error, const arguments *given)
{
    if (has_reason(error, "destination_exists"))
        suggest_rerun("to replace the object", " --overwrite");
    else if (has_reason(error, "source_changed"))
        suggest_rerun("once the file is at rest", "");
    else if (has_reason(error, "source_unreadable"))
        suggest_rerun("once the file can be read", "");
    else if (has_reason(error, "precondition_failed"))
        print_note("next, to replace the object: this command, with its present ETag");
    else if (has_reason(error, "key_closed") || has_reason(error, "key_reused"))
        print_note("next, to publish this content: this command, with a new --key");
    else
        suggest_help();
    if (has_reason(error, "key_reused") && !given->no_ledger)
        suggest("to see what this key has published", "reconcile", given, given->key);
}

static void suggest_inquiry(const nk_error *error, const arguments *given)
{
    if (has_reason(error, "conflict") || has_reason(error, "indeterminate"))
        suggest("if the object is not the one you want", "upload FILE --name NAME --overwrite",
                given, "NEW-KEY");
    else if (has_reason(error, "ledger_damaged"))
        suggest("to find each damaged record", "list", given, NULL);
    else
        suggest("to find the cause", "doctor", given, NULL);
}

void advise_on_error(const nk_error *error, const arguments *given)
{
    print_note("%s", what_is_stored(error));
    nk_action action = nk_error_action(error);
    bool uploads = typed_verb->id == VERB_UPLOAD;
    if (action == NK_ACTION_CORRECT)
        suggest_correction(error, given);
    else if (action == NK_ACTION_ESCALATE)
        suggest_inquiry(error, given);
    else if (action == NK_ACTION_RECONCILE && uploads)
        suggest("to settle it", "reconcile", given, given->key);
    else if (has_reason(error, "needs_source") && !uploads)
        suggest("to repair it from the same file", "upload FILE --name NAME", given, given->key);
    else
        suggest_rerun("to try again", "");
}

void advise_on_batch(size_t failed, size_t files, int exit_code)
{
    print_note("%zu of the %zu files that were tried are committed%s", files - failed, files,
               exit_code == EXIT_OUTCOME_UNKNOWN ? ", and others may be, now or later" : "");
    suggest_rerun("to send only what is missing", "");
}

void advise_on_leftovers(const arguments *given)
{
    suggest("to finish the cleanup", "reap --older-than 0", given, NULL);
}
