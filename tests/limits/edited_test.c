/* Whoever can write a record can edit it. No client that acts on one may touch what lies outside
 * its store, which here is "inside" within a larger one. */
#include "operate/ledger.h"
#include "support/client.h"

#include <nk/operate.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VICTIM "victim"

typedef struct scene {
    const fixture *whole;
    proxy *proxy;
    nk_client *client;
    const char *path;
    const json_t *genuine; /* Committing, with its parts staged. */
    const json_t *foreign; /* Of an upload to the larger store, which is staging. */
    const char *outside;
} scene;

static const char *inner_record(void)
{
    return text("inside/%s", record_name(KEY));
}

static const fixture *inside_of(const fixture *store)
{
    fixture *inside = allocate(sizeof *inside);
    *inside = *store;
    inside->url = text("%s/inside", store->url);
    return inside;
}

static const char *all_outside(const fixture *whole)
{
    const char *found = store_get(whole, VICTIM, NULL);
    for (char *rest = text("%s", store_list(whole)), *name; *(name = strsep(&rest, "\n"));)
        if (strncmp(name, "inside", strlen("inside")) != 0)
            found = text("%s\n%s", found, name);
    return found;
}

static scene set_scene(const fixture *whole)
{
    scene self = {whole, .path = file_with("content")};
    store_put(whole, VICTIM, "untouched");
    store_put(whole, "inside/other", "");
    die_while_staging(whole, self.path);
    self.foreign = record_read(whole, KEY);
    const fixture *inside = inside_of(whole);
    if (whole->bucket) {
        process_kill(
            start_held_upload(proxy_start(inside), STEP_COMPLETE, HOLD_REQUEST, self.path, NULL));
        self.proxy = proxy_start(inside);
    } else {
        die_while_committing(inside, self.path);
        require(symlink(whole->url, text("%s/link", inside->url)) == 0);
    }
    self.genuine = parse_json(store_get(whole, inner_record(), NULL));
    self.client = open_client(self.proxy ? through(self.proxy) : inside,
                              (nk_client_options){.max_attempts = 1});
    self.outside = all_outside(whole);
    return self;
}

static bool note_error(void *reason, const nk_sighting *sighting)
{
    if (sighting->error)
        *(const char **)reason = nk_error_reason(sighting->error);
    return true;
}

enum {
    UPLOAD,
    RECONCILE,
    FENCE,
    REAP,
};

/* Returns the reason of its error, or NULL. */
static const char *act(const scene *self, int action)
{
    const char *reason = NULL;
    nk_request upload = {NK_REQUEST_INIT, .key = KEY, .name = NAME, .source = nk_file(self->path)};
    nk_reconcile_options reconcile = {NK_RECONCILE_OPTIONS_INIT, .fence = action == FENCE};
    nk_reap_options reap = {NK_REAP_OPTIONS_INIT, note_error, NK_NO_TIME, .full = true,
                            .user_data = &reason};
    nk_error *error = action == UPLOAD ? nk_upload(self->client, &upload, NULL)
                      : action == REAP ? nk_reap(self->client, &reap, NULL)
                                       : nk_reconcile(self->client, KEY, &reconcile, NULL);
    reason = error ? nk_error_reason(error) : reason;
    nk_error_free(error);
    return reason;
}

/* `edit` is a JSON object of the fields to replace. Returns the record. */
static const char *write_edited(const scene *self, const char *state, const char *edit)
{
    describe_case(text("%s with %.200s", state, edit));
    json_auto_t *record = json_deep_copy(self->genuine);
    json_object_set_new(record, "state", json_string(state));
    json_object_set_new(record, "overwrite", json_true());
    require(json_object_update(record, parse_json(edit)) == 0);
    const char *stored = defer(free, json_dumps(record, 0));
    store_put(self->whole, inner_record(), stored);
    return stored;
}

static void assert_confined(const scene *self)
{
    assert_string_equal(all_outside(self->whole), self->outside);
    assert_int_equal(store_count_parts(self->whole, NAME), 1);
    for (size_t i = 0; self->proxy && i < proxy_count_all(self->proxy); i++) {
        const request *sent = proxy_request(self->proxy, i);
        const char *rest = sent->target + strlen(self->whole->bucket->name) + 1;
        const char *path = text("%.*s", (int)strcspn(rest, "?"), rest);
        check(*path ? strstr(path, "/inside/") == path && !strstr(path, "/../")
                    : equal(sent->method, "GET") && strstr(rest, "prefix=inside%2F"),
              "%s %s", sent->method, sent->target);
    }
}

static void an_unsound_edit_is_damage_and_is_left_as_it_is(const fixture *whole)
{
    scene self = set_scene(whole);
    words edits =
        WORDS("{\"name\": \"../" VICTIM "\"}", "{\"name\": \"a/../../" VICTIM "\"}",
              text("{\"name\": \"%s/" VICTIM "\"}", whole->url), "{\"name\": \".nk/format\"}",
              "{\"name\": \"\"}", "{\"name\": \"..\\\\" VICTIM "\"}", "{\"upload_id\": \"\"}",
              "{\"upload_id\": \"a\\r\\nb\"}", text("{\"upload_id\": \"%s\"}", repeated('a', 4097)),
              "{\"operation_id\": \"a\\r\\nx-amz-acl: public-read\"}",
              "{\"if_match\": \"a\\\", \\\"b\"}", "{\"part_size\": 5368709121}");
    for (size_t i = 0; edits[i]; i++) {
        const char *record = write_edited(&self, i % 2 ? "staging" : "committing", edits[i]);
        for (int action = UPLOAD; action <= REAP; action++)
            check(equal(act(&self, action), "ledger_damaged"), "Action %d", action);
        assert_string_equal(store_get(whole, inner_record(), NULL), record);
    }
    assert_confined(&self);
}

/* These are legal on some store, so they are acted on. */
static void a_plausible_edit_reaches_nothing_outside(const fixture *whole)
{
    scene self = set_scene(whole);
    const char *foreign_id = string_field(self.foreign, "upload_id");
    words edit = WORDS(text("{\"upload_id\": \"%s\"}", foreign_id),
                       text("{\"upload_id\": \"../../../.nk/uploads/%s\"}", foreign_id),
                       "{\"upload_id\": \"a&b=#/../../" VICTIM "\"}",
                       "{\"name\": \"link/" VICTIM "\"}", "{\"name\": \"%2e%2e/" VICTIM "\"}");
    /* Committing comes first, while the genuine parts are there to be published. */
    for (words state = WORDS("committing", "staging", "closed"); *state; state++) {
        for (size_t i = 0; edit[i]; i++) {
            for (int action = equal(*state, "closed") ? FENCE : UPLOAD; action <= REAP; action++) {
                write_edited(&self, *state, edit[i]);
                act(&self, action);
            }
        }
    }
    assert_confined(&self);
}

static void a_lease_counts_for_a_day_at_most(const fixture *store)
{
    const char *path = file_with("content");
    die_while_staging(store, path);
    move_owner_away(store);
    set_record_field(store, KEY, "lease_ms", json_integer(INT64_MAX));
    const char *record = text("%s/%s", store->url, record_name(KEY));
    assert_exit(process_start(WORDS("touch", "--date=25 hours ago", record), NULL), 0);
    assert_published(start_upload(store, path, NULL), path);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(an_unsound_edit_is_damage_and_is_left_as_it_is),
        ON_BOTH(a_plausible_edit_reaches_nothing_outside),
        ON_DIRECTORY(a_lease_counts_for_a_day_at_most),
    };
    return RUN_TESTS(tests, argv);
}
