/* nk contract. It prints a call's promises as JSON, or its card as text for a terminal, or the
 * advice of all cards on one reason. contract/check.py makes the pages in contract/ of that text.
 */
#include "run.h"

#include <errno.h>
#include <nk/contract.h>
#include <string.h>

enum {
    WIDTH = 100,
    COLUMNS = 3,
};

static const char *text_of(const json_t *object, const char *field)
{
    return json_string_value(json_object_get(object, field));
}

static const char *word_at(const json_t *words, size_t index)
{
    return json_string_value(json_array_get(words, index));
}

/* Lines */

typedef struct line {
    char text[MAX_LINE];
} line;

static void append(line *self, const char *before, const char *text, const char *after)
{
    size_t length = strlen(self->text);
    snprintf(self->text + length, sizeof self->text - length, "%s%s%s", before, text, after);
}

static void append_list(line *self, const json_t *words, const char *quote)
{
    for (size_t i = 0; i < json_array_size(words); i++) {
        append(self, i > 0 ? ", " : "", quote, "");
        append(self, "", word_at(words, i), quote);
    }
}

/* Prints the words that fit in `width`, or else one word, and moves `*text` past them. */
static void print_wrapped(const char **text, size_t width, bool pads)
{
    size_t length = strcspn(*text, " ");
    for (size_t next; (*text)[length]; length = next) {
        next = length + 1 + strcspn(*text + length + 1, " ");
        if (next > width)
            break;
    }
    printf("%-*.*s", pads ? (int)width : 0, (int)length, *text);
    *text += length + ((*text)[length] == ' ');
}

static void print_paragraph(const char *bullet, const char *text)
{
    for (const char *lead = bullet; *text; lead = "") {
        printf("%-*s", (int)strlen(bullet), lead);
        print_wrapped(&text, WIDTH - strlen(bullet), false);
        putchar('\n');
    }
}

/* The calls that a promise is limited to. NULL if it names a whole card or group. */
static const json_t *calls_of(const json_t *promise)
{
    const json_t *names = json_object_get(promise, "for");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strncmp(word_at(names, i), "nk_", 3) != 0)
            return NULL;
    return names;
}

/* Tables */

static const size_t widths[COLUMNS] = {26, 32, 32};

static void print_row(const char *got, const char *is_true, const char *advice)
{
    for (const char *cells[COLUMNS] = {got, is_true, advice};
         *cells[0] || *cells[1] || *cells[2];) {
        for (size_t i = 0; i < COLUMNS; i++) {
            fputs(i > 0 ? " | " : "| ", stdout);
            print_wrapped(&cells[i], widths[i], true);
        }
        puts(" |");
    }
    for (size_t i = 0; i < COLUMNS; i++)
        printf("|%.*s", (int)widths[i] + 2, "----------------------------------------");
    puts("|");
}

static void begin_table(void)
{
    putchar('\n');
    print_row("You got", "What is true", "What to do");
}

static void append_kind(line *self, const json_t *error)
{
    append(self, "", text_of(error, "kind"), "");
    append(self, " (", text_of(error, "action"), ")");
}

static void print_outcome(const json_t *outcome)
{
    line got = {""};
    if (text_of(outcome, "kind")) {
        append_list(&got, json_object_get(outcome, "reasons"), "`");
        append(&got, "", ": ", "");
        append_kind(&got, outcome);
    } else {
        append(&got, "", text_of(outcome, "subject"), "");
    }
    if (calls_of(outcome)) {
        append(&got, "", ", from ", "");
        append_list(&got, calls_of(outcome), "`");
    }
    print_row(got.text, text_of(outcome, "promise"), text_of(outcome, "advice"));
}

/* A card */

/* `is_call` is for a phase that is best known by the name of its call. */
static void print_promise(const json_t *promise, bool is_call)
{
    const json_t *exits = json_object_get(promise, "exits"), *calls = calls_of(promise);
    line all = {"**"};
    if (!calls || !is_call) {
        append(&all, "", text_of(promise, "subject"), exits ? ", at " : "");
        append_list(&all, exits, "");
        append(&all, "", calls ? " (" : "", "");
    }
    append_list(&all, calls, "`");
    append(&all, calls && !is_call ? "):** " : ":** ", text_of(promise, "promise"), "");
    const char *cleanup = text_of(promise, "cleanup");
    if (cleanup && strcmp(cleanup, "None.") != 0)
        append(&all, " *Cleanup:* ", cleanup, "");
    print_paragraph("- ", all.text);
}

static bool is_first_past(const json_t *boundaries, const json_t *phase)
{
    for (size_t i = 0; i < json_array_size(boundaries); i++)
        if (strcmp(text_of(json_array_get(boundaries, i), "subject"), text_of(phase, "subject")) ==
            0)
            return true;
    return false;
}

/* Each call that has phases of its own gets a chain of its own. */
static void print_diagram(const json_t *phases, const json_t *boundaries)
{
    puts("```text");
    const json_t *earlier = NULL;
    for (size_t i = 0; i < json_array_size(phases); i++) {
        const json_t *phase = json_array_get(phases, i), *calls = calls_of(phase);
        const char *name = text_of(phase, "subject"), *wait = text_of(phase, "waits_for");
        if (is_first_past(boundaries, phase))
            puts("==|=========== COMMIT BOUNDARY ==============");
        else if (i > 0)
            puts(calls && earlier && !json_equal(calls, earlier) ? "" : "  |");
        if (wait)
            printf("%-14s waits for %s", name, wait);
        else
            fputs(name, stdout);
        if (calls)
            printf(" (%s)", word_at(calls, 0));
        putchar('\n');
        earlier = calls;
    }
    puts("```\n");
}

/* The evidence that has advice is in the opening table, and not here. */
static void print_section(const json_t *card, const char *field, const char *heading)
{
    const json_t *promises = json_object_get(card, field);
    const json_t *boundaries = json_object_get(card, "commit_boundary");
    bool is_phases = strcmp(field, "phases") == 0, is_errors = strcmp(field, "errors") == 0;
    for (size_t i = 0, printed = 0; i < json_array_size(promises); i++) {
        const json_t *promise = json_array_get(promises, i);
        if (!is_errors && text_of(promise, "advice"))
            continue;
        if (printed++ == 0) {
            printf("\n## %s\n", heading);
            if (is_errors)
                begin_table();
            else
                putchar('\n');
            if (is_phases && boundaries)
                print_diagram(promises, boundaries);
        }
        if (is_errors)
            print_outcome(promise);
        else
            print_promise(promise, is_phases && !boundaries);
    }
}

static void print_card(const json_t *card)
{
    static const char *const sections[][2] = {
        {"stores", "What differs by store"},
        {"errors", "Errors"},
        {"phases", "What it does"},
        {"commit_boundary", "Commit boundary"},
        {"evidence", "Other answers"},
        {"cancellation", "Cancellation"},
        {"deadlines", "Deadlines and retries"},
        {"idempotency", "The key"},
        {"ownership", "Ownership"},
        {"execution", "Threads"},
        {"callbacks", "Callbacks"},
    };
    printf("# %s\n\n", text_of(card, "title"));
    print_paragraph("", text_of(card, "summary"));
    begin_table();
    const json_t *evidence = json_object_get(card, "evidence");
    for (size_t i = 0; i < json_array_size(evidence); i++)
        if (text_of(json_array_get(evidence, i), "advice"))
            print_outcome(json_array_get(evidence, i));
    line note = {"Calls: "};
    append_list(&note, json_object_get(card, "calls"), "`");
    append(&note, "", ".", "");
    if (text_of(card, "see_also"))
        append(&note, " ", text_of(card, "see_also"), "");
    putchar('\n');
    print_paragraph("", note.text);
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        print_section(card, sections[i][0], sections[i][1]);
}

/* Asking the library. Each of these returns an exit code. */

static int cannot_print(void)
{
    print_note("cannot print the card: %s", strerror(errno));
    return EXIT_UNAVAILABLE;
}

static int load(const char *name, json_t **json)
{
    nk_card *card;
    nk_error *error = nk_contract(name, &card);
    *json = card ? json_loads(nk_card_json(card), 0, NULL) : NULL;
    int exit_code = error ? print_failure(failure_of(error)) : *json ? 0 : cannot_print();
    nk_error_free(error);
    nk_card_free(card);
    return exit_code;
}

/* Adds the card of that call to `cards`, under its name, unless it is there. */
static int add_card(json_t *cards, const char *call)
{
    json_auto_t *answer = NULL, *card = NULL;
    int exit_code = load(call, &answer);
    const char *name = text_of(answer, "card");
    if (exit_code != 0 || json_object_get(cards, name))
        return exit_code;
    exit_code = load(name, &card);
    return exit_code != 0 || json_object_set(cards, name, card) == 0 ? exit_code : cannot_print();
}

static int add_every_card(json_t *cards)
{
    int exit_code = 0;
    for (size_t i = 0; exit_code == 0 && nk_contract_operation(i); i++)
        exit_code = add_card(cards, nk_contract_operation(i));
    return exit_code;
}

static int print_as_json(const json_t *json)
{
    bool printed = json_dumpf(json, stdout, JSON_COMPACT) == 0 && putchar('\n') != EOF;
    return printed ? 0 : cannot_print();
}

static int print_answer(const char *name)
{
    json_auto_t *answer = NULL;
    int exit_code = load(name, &answer);
    return exit_code != 0 ? exit_code : print_as_json(answer);
}

/* `name` is a call or a card, or NULL for every card. */
static int print_cards(const char *name)
{
    json_auto_t *cards = json_object();
    int exit_code = name ? add_card(cards, name) : add_every_card(cards);
    for (void *at = json_object_iter(cards); at && exit_code == 0;) {
        print_card(json_object_iter_value(at));
        if ((at = json_object_iter_next(cards, at)))
            putchar('\n');
    }
    return exit_code;
}

/* A reason */

static const char *reason_in(const json_t *error, const char *word)
{
    const json_t *reasons = json_object_get(error, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        if (strcasecmp(word_at(reasons, i), word) == 0)
            return word_at(reasons, i);
    return NULL;
}

/* Adds each error that has the reason to `found`, and has it say whom it is for. Later cards go
 * first, which puts the upload before the jobs. */
static int find_errors(json_t *found, const char *word)
{
    json_auto_t *cards = json_object();
    int exit_code = add_every_card(cards);
    for (void *at = json_object_iter(cards); at; at = json_object_iter_next(cards, at)) {
        const json_t *errors = json_object_get(json_object_iter_value(at), "errors");
        for (size_t i = 0, place = 0; exit_code == 0 && i < json_array_size(errors); i++) {
            json_t *error = json_array_get(errors, i);
            if (!reason_in(error, word))
                continue;
            bool says_whom =
                json_object_get(error, "for") ||
                json_object_set_new(error, "for", json_pack("[s]", json_object_iter_key(at))) == 0;
            if (!says_whom || json_array_insert(found, place++, error) != 0)
                exit_code = cannot_print();
        }
    }
    return exit_code;
}

static int print_reason(json_t *errors, const char *word, bool as_json)
{
    const char *reason = reason_in(json_array_get(errors, 0), word);
    if (as_json) {
        json_auto_t *answer = json_pack("{sssO}", "reason", reason, "errors", errors);
        return print_as_json(answer);
    }
    printf("# %s\n", reason);
    begin_table();
    for (size_t i = 0; i < json_array_size(errors); i++) {
        const json_t *error = json_array_get(errors, i);
        line got = {""};
        append_kind(&got, error);
        append(&got, "", ", from ", "");
        append_list(&got, json_object_get(error, "for"), "");
        print_row(got.text, text_of(error, "promise"), text_of(error, "advice"));
    }
    return 0;
}

/* The verb */

/* "upload" is as good as "nk_upload", and so is any other case of letters. */
static const char *call_named(const char *word)
{
    const char *call;
    for (size_t i = 0; (call = nk_contract_operation(i)); i++)
        if (strcasecmp(word, call) == 0 || strcasecmp(word, call + strlen("nk_")) == 0)
            break;
    return call;
}

static int print_named(const char *word, bool as_json)
{
    const char *call = call_named(word);
    json_auto_t *errors = json_array();
    int exit_code = call ? 0 : find_errors(errors, word);
    if (exit_code != 0)
        return exit_code;
    if (json_array_size(errors) > 0)
        return print_reason(errors, word, as_json);
    return (as_json ? print_answer : print_cards)(call ? call : word);
}

int contract_main(arguments *given)
{
    int exit_code = 0;
    if (given->operand)
        exit_code = print_named(given->operand, given->json);
    else if (!given->json)
        exit_code = print_cards(NULL);
    else
        for (size_t i = 0; exit_code == 0 && nk_contract_operation(i); i++)
            exit_code = print_answer(nk_contract_operation(i));
    return exit_code == 0 && (fflush(stdout) != 0 || ferror(stdout)) ? cannot_print() : exit_code;
}
