/* nk contract. */
#include "arguments.h"
#include "markdown.h"
#include "output.h"

#include <errno.h>
#include <nk/contract.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* "upload" is as good as "nk_upload", and so is any other case of letters. */
static const char *operation_named(const char *word)
{
    const char *operation;
    for (size_t i = 0; (operation = nk_contract_operation(i)); i++)
        if (strcasecmp(word, operation) == 0 || strcasecmp(word, operation + strlen("nk_")) == 0)
            return operation;
    return word;
}

static bool print_as_markdown(const nk_card *card)
{
    json_auto_t *json = json_loads(nk_card_json(card), 0, NULL);
    if (json)
        print_card_as_markdown(json);
    return json != NULL;
}

static int print_card(const char *operation, bool as_json)
{
    nk_card *card;
    nk_error *error = nk_contract(operation, &card);
    int exit_code = error ? print_error(error) : 0;
    if (card) {
        bool made = as_json ? puts(nk_card_json(card)) != EOF : print_as_markdown(card);
        if (!made || fflush(stdout) != 0 || ferror(stdout)) {
            print_note("cannot print the card: %s", strerror(errno));
            exit_code = EXIT_UNAVAILABLE;
        }
    }
    nk_error_free(error);
    nk_card_free(card);
    return exit_code;
}

static int contract(const arguments *given)
{
    if (given->operand)
        return print_card(operation_named(given->operand), given->json);
    int exit_code = 0;
    for (size_t i = 0; exit_code == 0 && nk_contract_operation(i); i++) {
        if (i > 0 && !given->json)
            putchar('\n');
        exit_code = print_card(nk_contract_operation(i), given->json);
    }
    return exit_code;
}

const verb contract_verb = {
    VERB_CONTRACT,           "contract",
    "[OPERATION]",           "Print what a call of the library promises, or what they all do.",
    "nk contract nk_upload", contract,
};
