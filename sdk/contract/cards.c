/* The files of contract/cards are built in as they are written. Each promise is written on one
 * card, and may hold for calls of others too, so the answer for a call is gathered from them all.
 */
#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"

#include <nk/contract.h>
#include <string.h>

struct nk_card {
    size_t length;
    char json[];
};

typedef struct document {
    const char *name, *text;
} document;

typedef struct call {
    const char *name, *card;
} call;

static const document cards[] = {
#include "cards.inc"
};

static const document groups = {
    "groups",
#include "groups.inc"
};

static const call calls[] = {
#include "calls.inc"
};

static const struct {
    const char *name, *if_empty;
} fields[] = {
    {"phases", "It does nothing."},
    {"commit_boundary", "It publishes nothing of its own."},
    {"evidence", "It gives no answer."},
    {"errors", "It returns no error."},
    {"cancellation", "It has no wait of its own that can be cancelled."},
    {"deadlines", "It has no limit of its own."},
    {"idempotency", "It binds no content to a key by itself."},
    {"ownership", "Nothing changes hands."},
    {"execution", "It only describes a value."},
    {"callbacks", "It calls none of its own."},
    {"stores", "Nothing of its own differs by store."},
};

static nk_error *parse(const document *source, json_t **json)
{
    json_error_t fault;
    if (!nk_json_parse(json, source->text, strlen(source->text), JSON_REJECT_DUPLICATES, &fault))
        return nk_no_memory();
    return *json ? NULL
                 : nk_errorf(NK_REASON_INVALID_OPTION, "%s.json: %s", source->name, fault.text);
}

/* Which promises hold for a call */

static bool lists(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (nk_same(json_string_value(json_array_get(names, i)), name))
            return true;
    return false;
}

/* `name` is a card, a group or a call. A call stands for its _start form too. */
static bool covers(const char *name, const call *subject, const json_t *group_members)
{
    if (nk_starts_with(subject->name, name)) {
        const char *rest = subject->name + strlen(name);
        return !*rest || nk_same(rest, "_start");
    }
    return nk_same(name, subject->card) ||
           lists(json_object_get(group_members, name), subject->name);
}

/* Without "for", a promise holds for the calls of the card that it is written on. */
static bool holds_for(const json_t *promise, const char *card, const call *subject,
                      const json_t *group_members)
{
    const json_t *names = json_object_get(promise, "for");
    for (size_t i = 0; i < json_array_size(names); i++)
        if (covers(json_string_value(json_array_get(names, i)), subject, group_members))
            return true;
    return !names && nk_same(card, subject->card);
}

/* Adds the card's promises that hold for the call to the lists in `answer`. */
static nk_error *gather(json_t *answer, const document *card, const call *subject,
                        const json_t *group_members)
{
    json_auto_t *written = NULL;
    nk_error *error = parse(card, &written);
    for (size_t i = 0; !error && i < NK_COUNT(fields); i++) {
        const json_t *promises = json_object_get(written, fields[i].name);
        for (size_t j = 0; j < json_array_size(promises); j++) {
            json_t *promise = json_array_get(promises, j);
            if (!holds_for(promise, card->name, subject, group_members))
                continue;
            json_object_del(promise, "for");
            if (json_array_append(json_object_get(answer, fields[i].name), promise) != 0)
                return nk_no_memory();
        }
    }
    return error;
}

/* An empty list says why it is, and a call has one boundary, not a list of them. */
static nk_error *shape(json_t *answer)
{
    for (size_t i = 0; i < NK_COUNT(fields); i++) {
        json_t *first = json_array_get(json_object_get(answer, fields[i].name), 0);
        if (first && !nk_same(fields[i].name, "commit_boundary"))
            continue;
        json_t *value =
            first ? json_incref(first) : json_pack("{ss}", "not_applicable", fields[i].if_empty);
        if (json_object_set_new(answer, fields[i].name, value) != 0)
            return nk_no_memory();
    }
    return NULL;
}

static nk_error *answer_for(const call *subject, json_t **answer)
{
    *answer = json_pack("{ssss}", "operation", subject->name, "card", subject->card);
    for (size_t i = 0; i < NK_COUNT(fields); i++)
        if (json_object_set_new(*answer, fields[i].name, json_array()) != 0)
            return nk_no_memory();
    json_auto_t *group_members = NULL;
    nk_error *error = parse(&groups, &group_members);
    /* Its own card comes last, since the phases that it borrows come before its own. */
    for (int own = 0; own <= 1; own++)
        for (size_t i = 0; !error && i < NK_COUNT(cards); i++)
            if (nk_same(cards[i].name, subject->card) == own)
                error = gather(*answer, &cards[i], subject, group_members);
    return error ? error : shape(*answer);
}

/* The public calls */

static nk_error *look_up(const char *name, json_t **json)
{
    for (size_t i = 0; i < NK_COUNT(calls); i++)
        if (nk_same(calls[i].name, name))
            return answer_for(&calls[i], json);
    for (size_t i = 0; i < NK_COUNT(cards); i++)
        if (nk_same(cards[i].name, name))
            return parse(&cards[i], json);
    return nk_errorf(NK_REASON_INVALID_OPTION,
                     "\"%s\" has no card: only calls with an effect do, such as nk_upload", name);
}

static nk_error *format(const json_t *json, nk_card **card)
{
    size_t length = json_dumpb(json, NULL, 0, JSON_COMPACT);
    nk_card *made = length ? nk_alloc(sizeof *made + length + 1) : NULL;
    if (made)
        made->length = json_dumpb(json, made->json, length, JSON_COMPACT);
    if (!made || made->length != length) {
        nk_free(made);
        return nk_no_memory();
    }
    *card = made;
    return NULL;
}

const char *nk_contract_operation(size_t index)
{
    return index < NK_COUNT(calls) ? calls[index].name : NULL;
}

nk_error *nk_contract(const char *operation, nk_card **card)
{
    *card = NULL;
    if (!operation)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the operation is NULL");
    json_auto_t *json = NULL;
    nk_error *error = look_up(operation, &json);
    return error ? error : format(json, card);
}

const char *nk_card_json(const nk_card *card)
{
    return card->json;
}

void nk_card_free(nk_card *card)
{
    nk_free(card);
}
