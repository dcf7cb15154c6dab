#include "advice.h"
#include "arguments.h"
#include "hint.h"
#include "output.h"

#include <string.h>

static const verb *const verbs[] = {&upload_verb, &reconcile_verb, &list_verb,     &reap_verb,
                                    &verify_verb, &doctor_verb,    &contract_verb, NULL};

static int print_help(void)
{
    puts("Usage: nk VERB [OPTION]...\nUploads that happen exactly once.\n");
    for (const verb *const *action = verbs; *action; action++)
        printf("  %-10s %s\n", (*action)->name, (*action)->summary);
    puts("\nnk VERB --help lists a verb's options, and nk --version prints the version.");
    return 0;
}

/* NULL once the fault has been reported. */
static const verb *find_verb(const char *word)
{
    hint guess = {word, .length = strlen(word)};
    for (const verb *const *action = verbs; *action; action++) {
        if (strcmp(word, (*action)->name) == 0)
            return *action;
        hint_consider(&guess, (*action)->name);
    }
    if (word[0] == '-')
        usage_error("nk needs a verb before \"%s\", such as upload or reconcile", word);
    else if (guess.best)
        usage_error("nk has no verb \"%s\": did you mean %s?", word, guess.best);
    else
        usage_error("nk has no verb \"%s\"", word);
    return NULL;
}

static int run_verb(const verb *action, char **words)
{
    arguments given;
    advice_begin(action, words);
    if (!parse_arguments(action, words, &given))
        return EXIT_INVALID_REQUEST;
    if (!given.help)
        return action->run(&given);
    print_verb_help(action);
    return 0;
}

int main(int argc, char **argv)
{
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
    output_as_json(asks_for_json(argv + 1));
    if (strcmp(word, "--version") == 0)
        return printf("nk %s\n", nk_version()) < 0;
    bool asks_for_help =
        strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
    if (asks_for_help && argc == 2)
        return print_help();
    const verb *action = find_verb(asks_for_help ? argv[2] : word);
    if (!action)
        return EXIT_INVALID_REQUEST;
    return run_verb(action, asks_for_help ? (char *[]){"--help", NULL} : argv + 2);
}
