/* The nk command. It uses only the library's public headers.
 *
 * main parses the command line (arguments.c) and calls a verb (upload.c, get.c, verbs.c,
 * contract.c). A verb that needs a store runs inside run.c, which opens and closes the client.
 * Results and errors are printed by output.c, and advice.c follows an error with the command to run
 * next. */
#include "run.h"

#include <string.h>

static const verb verbs[] = {
    {VERB_UPLOAD, "upload", "FILE|DIR|-", upload_main,
     "Publish a file, a directory's files or a stream exactly once. A rerun replays the receipt.",
     "nk upload 42.pdf --store s3://invoices/2026 --key invoice-42"},
    {VERB_STAGE, "stage", "FILE|DIR|-", stage_main,
     "Send a file, a set or a stream, and keep it invisible until it is committed or aborted.",
     "nk stage 42.pdf --store s3://invoices/2026 --key invoice-42"},
    {VERB_COMMIT, "commit", NULL, commit_main,
     "Publish what a key has staged, from any machine. A rerun replays the receipt.",
     "nk commit --store s3://invoices/2026 --key invoice-42"},
    {VERB_ABORT, "abort", NULL, abort_main, "Give up what a key has staged. The key stays usable.",
     "nk abort --store s3://invoices/2026 --key invoice-42"},
    {VERB_GET, "get", "FILE|DIR|-", get_main,
     "Download what a key published, and check it against the receipt.",
     "nk get 42.pdf --store s3://invoices/2026 --key invoice-42"},
    {VERB_RECONCILE, "reconcile", NULL, reconcile_main,
     "Say what became of a key, and finish or withdraw its commit if that was decided.",
     "nk reconcile --store s3://invoices/2026 --key invoice-42"},
    {VERB_LIST, "list", NULL, list_main, "Print each key's state, age, size, key and name.",
     "nk list --store s3://invoices/2026 --state incomplete"},
    {VERB_REAP, "reap", NULL, reap_main,
     "Finish or withdraw decided commits, and abort the parts of dead uploads.",
     "nk reap --store s3://invoices/2026 --older-than 24h"},
    {VERB_VERIFY, "verify", "[FILE|DIR|-]", verify_main,
     "Check that a file or a set is what a key published, and that the store still holds it.",
     "nk verify 42.pdf --store s3://invoices/2026 --key invoice-42 --deep"},
    {VERB_FORGET, "forget", NULL, forget_main,
     "Erase what the ledger says of a key that has ended. The key stays spent, and its object "
     "stays.",
     "nk forget --store s3://invoices/2026 --key invoice-42"},
    {VERB_DOCTOR, "doctor", NULL, doctor_main,
     "Try out what nk needs of a store, and say how to fix what fails.",
     "nk doctor --store s3://invoices/2026"},
    {VERB_CONTRACT, "contract", "[CALL|CARD|REASON]", contract_main,
     "Print what is true after a call or an error, and what to do.", "nk contract upload"},
    {0},
};

static int print_help(void)
{
    puts("Usage: nk VERB [OPTION]...\nUploads that happen exactly once.\n");
    for (const verb *action = verbs; action->name; action++)
        printf("  %-10s %s\n", action->name, action->summary);
    puts("\nnk VERB --help lists a verb's options, and nk --version prints the version.");
    return 0;
}

/* What decides how a usage error is printed has to be known before parsing. */
static bool has_word(char **words, const char *wanted, const char *end)
{
    for (; *words && !(end && strcmp(*words, end) == 0); words++)
        if (strcmp(*words, wanted) == 0)
            return true;
    return false;
}

static int run_verb(const verb *action, char **words)
{
    static arguments given; /* What it allocates is kept until the process ends. */
    advice_begin(action, words);
    output_spares_stdout(action->id == VERB_GET && has_word(words, "-", NULL));
    if (!parse_arguments(action, words, &given))
        return EXIT_INVALID_REQUEST;
    if (!given.help)
        return action->run(&given);
    print_verb_help(action);
    return 0;
}

int main(int argc, char **argv)
{
    streams_hold_closed();
    if (argc < 2) {
        usage_error("nk needs a verb, such as upload or reconcile");
        return EXIT_INVALID_REQUEST;
    }
    /* The one option that may also come before the verb. */
    if (argc > 2 && strcmp(argv[1], "-v") == 0) {
        char *option = argv[1];
        argv[1] = argv[2];
        argv[2] = option;
    }
    const char *word = argv[1];
    output_as_json(has_word(argv + 1, "--json", "--"));
    if (strcmp(word, "--version") == 0)
        return printf("nk %s\n", nk_version()) < 0;
    bool asks_for_help =
        strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
    if (asks_for_help && argc == 2)
        return print_help();
    const verb *action = find_verb(verbs, asks_for_help ? argv[2] : word);
    if (!action)
        return EXIT_INVALID_REQUEST;
    return run_verb(action, asks_for_help ? (char *[]){"--help", NULL} : argv + 2);
}
