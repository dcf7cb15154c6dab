/* nk/contract.h and nk contract. contract/check.py judges what the cards say. */
#include "support/client.h"

#include <nk/contract.h>
#include <string.h>

static const char *card_of(const char *operation)
{
    nk_card *card = NULL;
    assert_ok(nk_contract(operation, &card));
    const char *json = text("%s", nk_card_json(card));
    nk_card_free(card);
    return json;
}

static const char *output_of(words arguments)
{
    process *command = start_command(arguments, NULL);
    assert_exit(command, 0);
    return process_output(command);
}

static void the_command_prints_each_whole_card_on_a_line(const fixture *store)
{
    const char *rest = output_of(WORDS("contract", "--json")), *previous = "", *operation;
    for (size_t i = 0; (operation = nk_contract_operation(i)); i++, previous = operation) {
        describe_case(operation);
        const char *card = card_of(operation);
        require(strcmp(previous, operation) < 0 && !strstr(card, "$ref") && !strchr(card, '\n'));
        assert_field(parse_json(card), "operation", operation);
        require(strstr(rest, text("%s\n", card)) == rest);
        rest += strlen(card) + 1;
    }
    require(*previous && !*rest);
    assert_null(nk_contract_operation(SIZE_MAX));
}

static const json_t *field_of(const char *operation, const char *field)
{
    return json_object_get(parse_json(card_of(operation)), field);
}

static const char *subjects_of(const char *operation, const char *field)
{
    const json_t *promises = field_of(operation, field);
    const char *subjects = "";
    for (size_t i = 0; i < json_array_size(promises); i++)
        subjects = text("%s%s;", subjects, string_field(json_array_get(promises, i), "subject"));
    return subjects;
}

static void assert_has_texts(const json_t *promise, words fields)
{
    for (; *fields; fields++)
        check(string_field(promise, *fields), "A promise has no %s", *fields);
    require(json_is_string(json_array_get(json_object_get(promise, "witnesses"), 0)));
}

/* Programs rely on these, whatever becomes of the schema. */
static void each_call_has_the_fields_of_the_first_release(const fixture *store)
{
    const struct {
        const char *name;
        words texts;
    } lists[] = {
        {"phases", WORDS("subject", "promise")},
        {"evidence", WORDS("subject", "promise")},
        {"errors", WORDS("kind", "action", "promise")},
        {"cancellation", WORDS("subject", "promise", "cleanup")},
        {"deadlines", WORDS("subject", "promise")},
        {"idempotency", WORDS("subject", "promise")},
        {"ownership", WORDS("subject", "promise")},
        {"execution", WORDS("subject", "promise")},
        {"callbacks", WORDS("subject", "promise")},
    };
    for (size_t index = 0; nk_contract_operation(index); index++) {
        describe_case(nk_contract_operation(index));
        const json_t *card = parse_json(card_of(nk_contract_operation(index)));
        const json_t *boundary = json_object_get(card, "commit_boundary");
        if (!string_field(boundary, "not_applicable"))
            assert_has_texts(boundary, WORDS("subject", "promise"));
        for (size_t i = 0; i < COUNT(lists); i++) {
            const json_t *field = json_object_get(card, lists[i].name);
            require(json_array_size(field) > 0 || string_field(field, "not_applicable"));
            for (size_t j = 0; j < json_array_size(field); j++)
                assert_has_texts(json_array_get(field, j), lists[i].texts);
        }
    }
}

static void a_call_gets_the_promises_that_hold_for_it_and_no_others(const fixture *store)
{
    const char *plain = "validate;read;claim;stage;check;decide;complete;acknowledge;";
    assert_string_equal(subjects_of("nk_upload", "phases"), plain);
    assert_string_equal(subjects_of("nk_upload_start", "phases"), plain);
    assert_contains(subjects_of("nk_upload_stage", "phases"), "stage;hold;check;");
    assert_string_equal(subjects_of("nk_stage_start", "phases"), "validate;read;claim;stage;keep;");
    assert_field(field_of("nk_abort", "commit_boundary"), "subject", "give up");
    require(string_field(field_of("nk_stage", "commit_boundary"), "not_applicable"));
    require(string_field(field_of("nk_set_panic_hook", "errors"), "not_applicable"));
    assert_contains(subjects_of("nk_doctor", "execution"), "A call that blocks;");
    assert_lacks(subjects_of("nk_doctor_start", "execution"), "A call that blocks;");
    assert_lacks(card_of("nk_upload"), "\"for\":");
}

static void the_name_of_a_card_gives_it_as_it_is_written(const fixture *store)
{
    const char *name = json_string_value(field_of("nk_commit", "card"));
    const char *path = text(NK_SOURCE_DIR "/contract/cards/%s.json", name);
    require(json_equal(parse_json(card_of(name)), parse_json(read_file(path, NULL))));
    assert_string_equal(output_of(WORDS("contract", "job", "--json")),
                        text("%s\n", card_of("job")));
}

static void each_call_leads_to_a_card_that_opens_with_advice(const fixture *store)
{
    const char *all = output_of(WORDS("contract")), *operation;
    for (size_t i = 0; (operation = nk_contract_operation(i)); i++) {
        describe_case(operation);
        const char *page = output_of(WORDS("contract", operation));
        const char *table = strstr(page, "| You got "), *named = text("`%s`", operation);
        require(table && table < strstr(page, "\n## ") && strstr(table, named));
        const char *place = strstr(all, page);
        require(place && !strstr(place + 1, page));
    }
    assert_lacks(all, "not apply");
    for (const char *line = all; *line; line = strchr(line, '\n') + 1)
        check(strcspn(line, "\n") <= 100, "A line is too long: %.100s", line);
}

static void an_operation_may_be_typed_without_its_prefix(const fixture *store)
{
    const char *page = output_of(WORDS("contract", "nk_upload"));
    assert_contains(page, "COMMIT BOUNDARY ==============\ndecide ");
    assert_string_equal(output_of(WORDS("contract", "Upload")), page);
    assert_string_equal(output_of(WORDS("contract", "--json", "put")),
                        text("%s\n", card_of("nk_put")));
}

static void a_reconcile_finishes_a_commit_past_its_boundary(const fixture *store)
{
    assert_contains(output_of(WORDS("contract", "reconcile")),
                    "COMMIT BOUNDARY ==============\nfinish ");
}

static void a_reason_gives_the_advice_of_each_card_that_has_it(const fixture *store)
{
    const char *page = output_of(WORDS("contract", "KEY_CLOSED"));
    assert_contains(page, "# key_closed\n");
    assert_contains(page, "| Use a new key. ");
    assert_lacks(page, "OutcomeUnknown");

    const json_t *answer = parse_json(output_of(WORDS("contract", "conflict", "--json")));
    assert_field(answer, "reason", "conflict");
    const json_t *errors = json_object_get(answer, "errors");
    assert_int_equal(json_array_size(errors), 2);
    for (size_t i = 0; i < 2; i++) {
        const json_t *error = json_array_get(errors, i);
        assert_has_texts(error, WORDS("kind", "action", "promise", "advice"));
        assert_string_equal(json_string_value(json_array_get(json_object_get(error, "for"), 0)),
                            i == 0 ? "reconcile" : "put");
    }
}

static void a_name_without_a_card_is_refused(const fixture *store)
{
    for (words name = WORDS("", "nk_version", "groups", "upload.json"); *name; name++) {
        nk_card *card = allocate(1);
        assert_fails(nk_contract(*name, &card), NK_INVALID_REQUEST, "invalid_option");
        assert_null(card);
        process *command = start_command(WORDS("contract", *name, "--json"), NULL);
        assert_mentions(assert_invalid(command, "invalid_option"), text("\"%s\"", *name));
    }
    assert_fails(nk_contract(NULL, &(nk_card *){NULL}), NK_INVALID_REQUEST, "invalid_option");
    nk_card_free(NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_DIRECTORY(the_command_prints_each_whole_card_on_a_line),
        ON_DIRECTORY(each_call_has_the_fields_of_the_first_release),
        ON_DIRECTORY(a_call_gets_the_promises_that_hold_for_it_and_no_others),
        ON_DIRECTORY(the_name_of_a_card_gives_it_as_it_is_written),
        ON_DIRECTORY(each_call_leads_to_a_card_that_opens_with_advice),
        ON_DIRECTORY(a_reconcile_finishes_a_commit_past_its_boundary),
        ON_DIRECTORY(a_reason_gives_the_advice_of_each_card_that_has_it),
        ON_DIRECTORY(an_operation_may_be_typed_without_its_prefix),
        ON_DIRECTORY(a_name_without_a_card_is_refused),
    };
    return RUN_TESTS(tests, argv);
}
