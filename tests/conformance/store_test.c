/* What store.h promises, and each quirk that the simulation plays, on every store. A real store
 * that parts from its simulated twin fails here. */
#include "conformance/own_bucket.h"

#include <string.h>

#define RECORD ".nk/keys/record"

static const nk_condition if_free = {0}, overwriting = {.overwrite = true};
static const nk_condition if_other = {.if_match = "00000000000000000000000000000000"};

static nk_answer unless_ignored(const subject *store)
{
    return store->quirks->ignores_conditions ? NK_OK : NK_CONDITION_FAILED;
}

static nk_answer when_match_is_missing(const subject *store)
{
    return store->quirks->ignores_if_match_on_missing ? NK_OK : NK_CONDITION_FAILED;
}

static bool is_unsupported(const nk_reply *reply)
{
    return reply->answer == NK_REFUSED && reply->fate != NK_IN_DOUBT &&
           nk_error_is(reply->error, NK_REASON_STORE_UNSUPPORTED);
}

static void a_verb_that_a_store_lacks_is_refused(const subject *store)
{
    require(is_unsupported(ask(store, NK_EXAMINE + 1, .name = NAME)));
    if (store->quirks->directory)
        require(is_unsupported(ask(store, NK_PUT, NAME, .put.span = sample_span(0, 10, 1))));
    else
        require(is_unsupported(ask(store, NK_SWEEP, .name = "")) &&
                is_unsupported(ask(store, NK_SPOIL, NAME, .upload_id = "any")));
}

static nk_millis time_at(const subject *store)
{
    return expect(store, NK_MISSING, NK_READ, .name = RECORD)->store_time;
}

static void a_reply_tells_what_the_store_is(const subject *store)
{
    require(time_at(store) > 0);
    require(may_revive(store) == (!store->quirks->directory && !store->quirks->stages_blocks &&
                                  !store->quirks->is_known_not_to_revive));
}

/* Records */

static void a_record_reads_as_it_was_written(const subject *store)
{
    expect(store, NK_MISSING, NK_READ, .name = RECORD);
    const nk_reply *written = expect(store, NK_OK, NK_SWAP, RECORD, .swap.body = "one");
    const nk_reply *read = expect(store, NK_OK, NK_READ, .name = RECORD);
    assert_string_equal(read->record.body, "one");
    assert_string_equal(read->record.etag, written->record.etag);
    require(!strchr(read->record.etag, '"') && read->record.age >= 0);
}

static void a_record_is_created_once(const subject *store)
{
    expect(store, NK_OK, NK_SWAP, RECORD, .swap.body = "one");
    expect(store, unless_ignored(store), NK_SWAP, RECORD, .swap.body = "two");
    assert_string_equal(expect(store, NK_OK, NK_READ, .name = RECORD)->record.body,
                        store->quirks->ignores_conditions ? "two" : "one");
}

static void a_swap_needs_the_latest_etag(const subject *store)
{
    const char *first = expect(store, NK_OK, NK_SWAP, RECORD, .swap.body = "one")->record.etag;
    const char *second = expect(store, NK_OK, NK_SWAP, RECORD, .swap = {"two", first})->record.etag;
    assert_string_not_equal(first, second);
    expect(store, NK_CONDITION_FAILED, NK_SWAP, RECORD, .swap = {"three", first});
}

static void equal_records_may_have_equal_etags(const subject *store)
{
    const char *first = expect(store, NK_OK, NK_SWAP, RECORD, .swap.body = "one")->record.etag;
    const char *second = expect(store, NK_OK, NK_SWAP, RECORD, .swap = {"one", first})->record.etag;
    require(equal(first, second) == !store->quirks->stages_blocks);
}

static void a_swap_may_revive_a_missing_record(const subject *store)
{
    expect(store, when_match_is_missing(store), NK_SWAP, RECORD,
           .swap = {"one", if_other.if_match});
}

static void records_are_listed_with_their_times(const subject *store)
{
    static const char *const folder = ".nk/keys/";
    require(expect(store, NK_OK, NK_LIST_RECORDS, .name = folder)->page.count == 0);
    expect(store, NK_OK, NK_SWAP, ".nk/keysake", .swap.body = "elsewhere");
    for (int i = 0; i < 3; i++)
        expect(store, NK_OK, NK_SWAP, text("%s%d", folder, i), .swap.body = "one");
    unsigned seen[3] = {0};
    const char *cursor = NULL;
    do {
        const nk_page *page =
            &expect(store, NK_OK, NK_LIST_RECORDS, folder, .list.cursor = cursor)->page;
        for (const nk_listed *item = page->items; item && item < page->items + page->count;
             item++) {
            require(strlen(item->name) == 1 && strchr("012", *item->name));
            require(item->written_at > 0 && item->written_at <= page->listed_at + 1000);
            seen[*item->name - '0']++;
        }
        cursor = page->next;
    } while (cursor);
    require(seen[0] == 1 && seen[1] == 1 && seen[2] == 1);
}

static void a_store_that_works_can_be_examined(const subject *store)
{
    nk_checks checks = {0};
    nk_answer answer = ask(store, NK_EXAMINE, "", .examine.checks = &checks)->answer;
    nk_checks_clear(&checks);
    require(answer == NK_OK);
}

/* Uploads */

typedef struct upload {
    const char *id, *operation_id;
    nk_part parts[3];
    size_t count;
} upload;

#define ABOUT(staged) NAME, .upload_id = (staged).id
#define LOOKING_FOR(staged) ABOUT(staged), .look.operation_id = (staged).operation_id
#define COMPLETING(staged, on)                                                                     \
    NK_COMPLETE, ABOUT(staged), .complete = {(staged).parts, (staged).count, .condition = (on)}

static upload create(const subject *store)
{
    static unsigned serial;
    upload made = {.operation_id = text("%032x", ++serial)};
    made.id =
        expect(store, NK_OK, NK_CREATE, NAME, .create.operation_id = made.operation_id)->upload_id;
    return made;
}

static nk_part send_part(const subject *store, upload to, unsigned number, uint64_t length,
                         unsigned seed)
{
    nk_span span = sample_span((number - 1) * store->min_part_size, length, seed);
    const nk_reply *reply =
        expect(store, NK_OK, NK_SEND_PART, ABOUT(to), .send_part = {number, .span = span});
    char hex[NK_SHA256_HEX_SIZE];
    char expected[NK_SHA256_HEX_SIZE];
    nk_hex(reply->part.digest.bytes, NK_SHA256_SIZE, hex);
    require(nk_sha256_hex(span.bytes->memory, length, expected));
    assert_string_equal(hex, expected);
    return reply->part;
}

static upload stage(const subject *store, unsigned seed)
{
    upload staged = create(store);
    staged.parts[staged.count++] = send_part(store, staged, 1, 10, seed);
    return staged;
}

static const char *overwrite(const subject *store, unsigned seed)
{
    upload staged = stage(store, seed);
    return expect(store, NK_OK, COMPLETING(staged, overwriting))->object.etag;
}

static void an_upload_is_invisible_until_it_is_complete(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, NK_MISSING, NK_HEAD, LOOKING_FOR(staged));
    expect(store, NK_MISSING, NK_FIND_VERSION, LOOKING_FOR(staged));
    expect(store, NK_OK, NK_LIST_PARTS, ABOUT(staged));

    const nk_reply *completed = expect(store, NK_OK, COMPLETING(staged, if_free));
    const nk_reply *head = expect(store, NK_OK, NK_HEAD, LOOKING_FOR(staged));
    require(head->object.ours);
    assert_string_equal(head->object.etag, completed->object.etag);
    require(store->quirks->versioned ? equal(head->object.version_id, completed->object.version_id)
                                     : !head->object.version_id && !completed->object.version_id);
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged));
}

static void an_object_is_dated_by_the_stores_clock(const subject *store)
{
    nk_millis before = time_at(store);
    overwrite(store, 1);
    const nk_reply *head = expect(store, NK_OK, NK_HEAD, .name = NAME);
    /* Both are rounded down, and a server may take its Date from a clock that ticks each second. */
    require(before <= head->object.written_at + 1000);
    require(head->object.written_at <= head->store_time + 1000);
}

static void an_upload_without_parts_is_listed_unless_it_may_be_a_completed_one(const subject *store)
{
    upload empty = create(store);
    expect(store, may_revive(store) ? NK_MISSING : NK_OK, NK_LIST_PARTS, ABOUT(empty));
}

static void parts_come_in_any_order(const subject *store)
{
    upload staged = create(store);
    staged.parts[1] = send_part(store, staged, 2, 1, 2);
    staged.parts[0] = send_part(store, staged, 1, store->min_part_size, 1);
    staged.count = 2;
    expect(store, NK_OK, COMPLETING(staged, if_free));
}

static void a_range_is_read_whole_or_not_at_all(const subject *store)
{
    char bytes[8];
    expect(store, NK_MISSING, NK_READ_RANGE, NAME, .range = {0, 1, bytes, NULL});
    const char *etag = overwrite(store, 1);
    require(expect(store, NK_OK, NK_HEAD, NAME, .look.only_looking = true)->object.size == 10);
    const nk_reply *read = expect(store, NK_OK, NK_READ_RANGE, NAME, .range = {3, 7, bytes, NULL});
    assert_memory_equal(bytes, sample_bytes(10, 1) + 3, 7);
    assert_string_equal(read->range.etag, etag);
    expect(store, NK_MISSING, NK_READ_RANGE, NAME, .range = {3, 8, bytes, NULL});
    expect(store, NK_MISSING, NK_READ_RANGE, NAME, .range = {10, 1, bytes, NULL});
}

static void a_part_may_be_empty(const subject *store)
{
    upload staged = create(store);
    staged.parts[staged.count++] = send_part(store, staged, 1, 0, 1);
    expect(store, NK_OK, NK_LIST_PARTS, ABOUT(staged));
    expect(store, NK_OK, COMPLETING(staged, if_free));
}

static void an_upload_publishes_once(const subject *store)
{
    upload staged = stage(store, 1);
    const char *etag = expect(store, NK_OK, COMPLETING(staged, overwriting))->object.etag;
    const nk_reply *again =
        expect(store, store->quirks->repeated_complete, COMPLETING(staged, overwriting));
    require(again->answer != NK_OK || equal(again->object.etag, etag));

    const char *later = overwrite(store, 2);
    ask(store, COMPLETING(staged, overwriting));
    const nk_reply *head = expect(store, NK_OK, NK_HEAD, LOOKING_FOR(staged));
    require(!head->object.ours);
    assert_string_equal(head->object.etag, later);
}

static void expect_gone(const subject *store, nk_call call)
{
    nk_answer answer = ask_for(store, call)->answer;
    require(answer == NK_MISSING || (answer == NK_TRANSIENT && store->quirks->fails_if_gone));
}

static void a_published_upload_takes_no_part_and_no_abort(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, NK_OK, COMPLETING(staged, if_free));
    expect_gone(store, (nk_call){NK_SEND_PART, ABOUT(staged),
                                 .send_part = {1, .span = sample_span(0, 10, 2)}});
    nk_answer answer = ask(store, NK_ABORT, ABOUT(staged))->answer;
    require(answer == NK_OK || answer == NK_MISSING);
    require(expect(store, NK_OK, NK_HEAD, LOOKING_FOR(staged))->object.ours);
}

static void an_aborted_upload_is_gone(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, NK_OK, NK_ABORT, ABOUT(staged));
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged));
    expect_gone(store, (nk_call){NK_SEND_PART, ABOUT(staged),
                                 .send_part = {1, .span = sample_span(0, 10, 1)}});
    expect_gone(store, (nk_call){COMPLETING(staged, if_free)});
    nk_answer again = ask(store, NK_ABORT, ABOUT(staged))->answer;
    require(again == NK_OK || again == NK_MISSING);
    expect(store, NK_MISSING, NK_HEAD, LOOKING_FOR(staged));
}

static bool is_ignored(const subject *store, nk_condition condition)
{
    return store->quirks->ignores_conditions || store->quirks->ignores_conditions_on_complete ||
           (condition.if_match && store->quirks->ignores_if_match_on_complete);
}

static void check_refused(const subject *store, nk_condition condition)
{
    const char *etag = overwrite(store, 1);
    upload staged = stage(store, 2);
    const nk_reply *refusal =
        expect(store, is_ignored(store, condition) ? NK_OK : NK_CONDITION_FAILED,
               COMPLETING(staged, condition));
    if (refusal->answer == NK_OK)
        return;
    require(refusal->may_have_dropped == store->quirks->is_unknown);
    require(refusal->may_have_dropped || !store->quirks->false_condition_aborts);
    const nk_reply *head = expect(store, NK_OK, NK_HEAD, LOOKING_FOR(staged));
    require(!head->object.ours && equal(head->object.etag, etag));
    nk_answer kept = store->quirks->false_condition_aborts ? NK_MISSING : NK_OK;
    expect(store, kept, NK_LIST_PARTS, ABOUT(staged));
    expect(store, kept, COMPLETING(staged, (nk_condition){.if_match = etag}));
}

static void a_taken_name_refuses_a_complete(const subject *store)
{
    check_refused(store, if_free);
}

static void another_etag_refuses_a_complete(const subject *store)
{
    check_refused(store, if_other);
}

static void a_write_since_create_may_kill_an_upload(const subject *store)
{
    upload staged = stage(store, 1);
    nk_condition if_unchanged = {.if_match = overwrite(store, 2)};
    nk_answer answer = store->quirks->orders_by_create ? NK_DEAD : NK_OK;
    expect(store, store->quirks->stages_blocks ? NK_MISSING : answer,
           COMPLETING(staged, if_unchanged));
}

static void the_later_create_may_win(const subject *store)
{
    upload staged = stage(store, 1);
    overwrite(store, 2);
    expect(store, NK_OK, COMPLETING(staged, overwriting));
    require(expect(store, NK_OK, NK_HEAD, LOOKING_FOR(staged))->object.ours ==
            !store->quirks->orders_by_create);
}

static void a_complete_may_match_a_missing_object(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, is_ignored(store, if_other) ? NK_OK : when_match_is_missing(store),
           COMPLETING(staged, if_other));
}

static void evidence_outlives_the_object_where_it_is_kept(const subject *store)
{
    upload staged = stage(store, 1);
    const nk_reply *completed = expect(store, NK_OK, COMPLETING(staged, if_free));
    overwrite(store, 2);
    bool kept = store->quirks->versioned || store->quirks->directory;
    const nk_reply *found =
        expect(store, kept ? NK_OK : NK_MISSING, NK_FIND_VERSION, LOOKING_FOR(staged));
    require(!kept || equal(found->object.etag, completed->object.etag));
    require(!store->quirks->versioned ||
            equal(found->object.version_id, completed->object.version_id));
}

static void tidy(const subject *store, upload staged)
{
    if (store->quirks->directory)
        expect(store, NK_OK, NK_TIDY, ABOUT(staged));
    else
        require(is_unsupported(ask(store, NK_TIDY, ABOUT(staged))));
}

static void tidying_takes_the_evidence_of_a_directory_alone(const subject *store)
{
    upload staged = stage(store, 1);
    tidy(store, staged);
    expect(store, NK_OK, COMPLETING(staged, if_free));
    tidy(store, staged);
    require(expect(store, NK_OK, NK_HEAD, LOOKING_FOR(staged))->object.ours ==
            !store->quirks->directory);
    bool is_kept = store->quirks->versioned || store->quirks->stages_blocks;
    expect(store, is_kept ? NK_OK : NK_MISSING, NK_FIND_VERSION, LOOKING_FOR(staged));
}

static void a_sweep_spares_an_open_upload(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, NK_OK, .verb = NK_SWEEP);
    expect(store, NK_OK, COMPLETING(staged, if_free));
}

static void a_spoiled_upload_is_dead_and_listed_until_its_abort(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, NK_OK, NK_SPOIL, ABOUT(staged));
    expect(store, NK_OK, NK_SPOIL, ABOUT(staged));
    expect(store, NK_DEAD, COMPLETING(staged, if_free));
    expect(store, NK_MISSING, NK_SEND_PART, ABOUT(staged),
           .send_part = {1, .span = sample_span(0, 10, 1)});
    expect(store, NK_MISSING, NK_HEAD, LOOKING_FOR(staged));
    expect(store, NK_OK, NK_TIDY, ABOUT(staged));
    expect(store, NK_OK, NK_LIST_PARTS, ABOUT(staged));
    expect(store, NK_OK, NK_ABORT, ABOUT(staged));
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged));
    expect(store, NK_MISSING, NK_SPOIL, ABOUT(staged));
}

static void a_published_upload_cannot_be_spoiled(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, NK_OK, COMPLETING(staged, if_free));
    expect(store, NK_MISSING, NK_SPOIL, ABOUT(staged));
    require(expect(store, NK_OK, NK_HEAD, LOOKING_FOR(staged))->object.ours);
}

/* What a directory does not do */

static void only_an_old_date_expires(const subject *store)
{
    upload staged = stage(store, 1);
    nk_millis now = time_at(store), too_far = SIGNATURE_LIFE + MINUTE;
    bool takes_any_date = store->client && store->quirks->checks_no_signature;
    expect(store, takes_any_date ? NK_OK : NK_EXPIRED, NK_LIST_PARTS, ABOUT(staged),
           .date = now - too_far);
    if (takes_any_date)
        return;
    expect(store, NK_OK, NK_LIST_PARTS, ABOUT(staged), .date = now + too_far);
    const nk_reply *late =
        expect(store, NK_EXPIRED, COMPLETING(staged, if_free), .date = now - too_far);
    require(late->store_time >= now && !late->may_have_dropped);
    expect(store, NK_MISSING, NK_HEAD, LOOKING_FOR(staged));
    expect(store, NK_OK, COMPLETING(staged, if_free), .date = now - SIGNATURE_LIFE / 2);
}

static void part_etags_are_listed_by_number(const subject *store)
{
    upload staged = stage(store, 1);
    nk_part third = send_part(store, staged, 3, 10, 3);
    const nk_reply *listed =
        expect(store, NK_OK, NK_LIST_PARTS, ABOUT(staged), .list_parts.count = 3);
    require(listed->part_etags.count == 3 && !listed->part_etags.items[1]);
    assert_string_equal(listed->part_etags.items[0], staged.parts[0].etag);
    assert_string_equal(listed->part_etags.items[2], third.etag);
    if (store->quirks->stages_blocks)
        overwrite(store, 2);
    else
        expect(store, NK_OK, NK_ABORT, ABOUT(staged));
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged), .list_parts.count = 3);
}

static void a_late_part_is_never_published(const subject *store)
{
    upload staged = stage(store, 1);
    send_part(store, staged, 1, 10, 2);
    if (!store->quirks->keeps_replaced_parts) {
        expect(store, NK_BAD_PART, COMPLETING(staged, if_free));
        expect(store, NK_MISSING, NK_HEAD, LOOKING_FOR(staged));
        nk_part again = send_part(store, staged, 1, 10, 1);
        require(equal(again.etag, staged.parts[0].etag) == !store->quirks->encrypts);
        staged.parts[0] = again;
    }
    expect(store, NK_OK, COMPLETING(staged, if_free));
    char bytes[10];
    expect(store, NK_OK, NK_READ_RANGE, NAME, .range = {0, 10, bytes, NULL});
    assert_memory_equal(bytes, sample_bytes(10, 1), 10);
}

static void a_complete_cannot_name_a_part_that_was_never_sent(const subject *store)
{
    upload staged = stage(store, 1);
    staged.parts[0].etag = stage(store, 2).parts[0].etag;
    expect(store, store->quirks->stages_blocks ? NK_MISSING : NK_BAD_PART,
           COMPLETING(staged, if_free));
    expect(store, NK_MISSING, NK_HEAD, LOOKING_FOR(staged));
}

static void a_put_keeps_its_stamp_and_its_condition(const subject *store)
{
    static const atomic_bool never;
    nk_span span = sample_span(0, 10, 1);
    nk_digest digest;
    require(!nk_span_hash(span, &never, NULL, NULL, &digest));
    const nk_reply *put = expect(store, NK_OK, NK_PUT, NAME, .put = {span, digest, .stamp = "one"});
    const nk_reply *head = expect(store, NK_OK, NK_HEAD, .name = NAME);
    require(equal(head->object.stamp, "one") && equal(head->object.etag, put->object.etag) &&
            !head->object.ours);
    expect(store, unless_ignored(store), NK_PUT, NAME, .put = {span, digest, .stamp = "two"});
    expect(store, NK_OK, NK_PUT, NAME, .put = {span, digest, put->object.etag, .stamp = "two"});
}

/* What only Azure does */

static void nothing_aborts_an_upload(const subject *store)
{
    upload staged = stage(store, 1);
    require(is_unsupported(ask(store, NK_ABORT, ABOUT(staged))));
    expect(store, NK_OK, NK_LIST_PARTS, ABOUT(staged));
}

static void a_commit_drops_the_other_uploads_of_its_name(const subject *store)
{
    upload staged = stage(store, 1);
    const char *etag = overwrite(store, 2);
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged));
    expect(store, NK_MISSING, COMPLETING(staged, overwriting));
    assert_string_equal(expect(store, NK_OK, NK_HEAD, .name = NAME)->object.etag, etag);
}

static void a_put_drops_them_too_but_not_on_the_emulator(const subject *store)
{
    static const atomic_bool never;
    nk_put_arguments put = {sample_span(0, 10, 1), .if_match = overwrite(store, 2), .stamp = "one"};
    require(!nk_span_hash(put.span, &never, NULL, NULL, &put.digest));
    upload staged = stage(store, 1);
    expect(store, NK_OK, NK_PUT, NAME, .put = put);
    expect(store, store->quirks->only_commits_drop_blocks ? NK_OK : NK_MISSING, NK_LIST_PARTS,
           ABOUT(staged));
}

static void a_part_that_comes_after_the_commit_brings_nothing_back(const subject *store)
{
    upload staged = stage(store, 1);
    expect(store, NK_OK, COMPLETING(staged, overwriting));
    require(!equal(send_part(store, staged, 1, 10, 1).etag, staged.parts[0].etag));
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged));
    expect(store, NK_MISSING, COMPLETING(staged, overwriting));
}

static void an_upload_that_was_dropped_early_is_unlisted_and_yet_completes(const subject *store)
{
    upload staged = create(store);
    overwrite(store, 2);
    staged.parts[staged.count++] = send_part(store, staged, 1, 10, 1);
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged));
    expect(store, NK_OK, COMPLETING(staged, overwriting));
}

static void empty_content_publishes_at_each_complete(const subject *store)
{
    upload staged = create(store);
    staged.parts[staged.count++] = send_part(store, staged, 1, 0, 1);
    const char *etag = expect(store, NK_OK, COMPLETING(staged, overwriting))->object.etag;
    require(expect(store, NK_OK, NK_HEAD, NAME, .look.only_looking = true)->object.size == 0);
    expect(store, NK_MISSING, NK_LIST_PARTS, ABOUT(staged));
    assert_string_not_equal(expect(store, NK_OK, COMPLETING(staged, overwriting))->object.etag,
                            etag);
}

/* Every case on every store */

enum {
    DIRECTORIES = 1,
    BUCKETS = 2,
    CONTAINERS = 4,
};

typedef struct test_case {
    const char *name;
    void (*run)(const subject *store);
    unsigned stores;
} test_case;

#define ON(stores, function)                                                                       \
    {                                                                                              \
#function, function, stores                                                                \
    }
#define ANY(function) ON(DIRECTORIES | BUCKETS | CONTAINERS, function)

static unsigned family_of(const quirks *kind)
{
    return kind->directory ? DIRECTORIES : kind->stages_blocks ? CONTAINERS : BUCKETS;
}

static const test_case cases[] = {
    ANY(a_verb_that_a_store_lacks_is_refused),
    ANY(a_reply_tells_what_the_store_is),
    ANY(a_record_reads_as_it_was_written),
    ANY(a_record_is_created_once),
    ANY(a_swap_needs_the_latest_etag),
    ANY(equal_records_may_have_equal_etags),
    ANY(a_swap_may_revive_a_missing_record),
    ANY(records_are_listed_with_their_times),
    ANY(a_store_that_works_can_be_examined),
    ANY(an_upload_is_invisible_until_it_is_complete),
    ANY(an_object_is_dated_by_the_stores_clock),
    ANY(an_upload_without_parts_is_listed_unless_it_may_be_a_completed_one),
    ANY(parts_come_in_any_order),
    ANY(a_range_is_read_whole_or_not_at_all),
    ANY(a_part_may_be_empty),
    ANY(an_upload_publishes_once),
    ON(DIRECTORIES | BUCKETS, a_published_upload_takes_no_part_and_no_abort),
    ON(DIRECTORIES | BUCKETS, an_aborted_upload_is_gone),
    ANY(a_taken_name_refuses_a_complete),
    ANY(another_etag_refuses_a_complete),
    ANY(a_write_since_create_may_kill_an_upload),
    ON(DIRECTORIES | BUCKETS, the_later_create_may_win),
    ANY(a_complete_may_match_a_missing_object),
    ANY(evidence_outlives_the_object_where_it_is_kept),
    ANY(tidying_takes_the_evidence_of_a_directory_alone),
    ON(DIRECTORIES, a_sweep_spares_an_open_upload),
    ON(DIRECTORIES, a_spoiled_upload_is_dead_and_listed_until_its_abort),
    ON(DIRECTORIES, a_published_upload_cannot_be_spoiled),
    ON(BUCKETS | CONTAINERS, only_an_old_date_expires),
    ON(BUCKETS | CONTAINERS, part_etags_are_listed_by_number),
    ON(BUCKETS | CONTAINERS, a_late_part_is_never_published),
    ON(BUCKETS | CONTAINERS, a_complete_cannot_name_a_part_that_was_never_sent),
    ON(BUCKETS | CONTAINERS, a_put_keeps_its_stamp_and_its_condition),
    ON(CONTAINERS, nothing_aborts_an_upload),
    ON(CONTAINERS, a_commit_drops_the_other_uploads_of_its_name),
    ON(CONTAINERS, a_put_drops_them_too_but_not_on_the_emulator),
    ON(CONTAINERS, a_part_that_comes_after_the_commit_brings_nothing_back),
    ON(CONTAINERS, an_upload_that_was_dropped_early_is_unlisted_and_yet_completes),
    ON(CONTAINERS, empty_content_publishes_at_each_complete),
};

static const struct {
    store_kind kind;
    store_brand twin;
} real_stores[] = {
    {DIRECTORY, LIKE_DIRECTORY},
    {S3, LIKE_MINIO},
    {S3_UNVERSIONED, LIKE_MINIO_UNVERSIONED},
    {S3_IGNORING_CONDITIONS, LIKE_OLD_MINIO},
    {SEAWEEDFS, LIKE_SEAWEEDFS},
    {CEPH, LIKE_CEPH},
    {MOTO, LIKE_MOTO},
    {AZURE, LIKE_AZURITE},
};

typedef struct pairing {
    const test_case *test;
    store_brand brand;
    const store_kind *real; /* NULL for the simulated store. */
    char name[128];
} pairing;

static const pairing *current;

static void run_on_fixture(const fixture *store)
{
    current->test->run(subject_open(&quirks_of[current->brand], store->url));
}

static void run_pairing(void **state)
{
    current = *state;
    if (current->real)
        fixture_run(&(void *){&(fixture_test){run_on_fixture, *current->real}});
    else
        current->test->run(subject_simulate(current->brand));
}

enum {
    MAX_TESTS = COUNT(cases) * (BRAND_COUNT + COUNT(real_stores))
};

static struct CMUnitTest tests[MAX_TESTS];
static size_t test_count;

static void add_tests(store_brand brand, const store_kind *real)
{
    static pairing pairings[MAX_TESTS];
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (!(cases[i].stores & family_of(&quirks_of[brand])))
            continue;
        pairing *added = &pairings[test_count];
        *added = (pairing){&cases[i], brand, .real = real};
        snprintf(added->name, sizeof added->name, "%s (%s %s)", cases[i].name,
                 real ? "real" : "simulated", quirks_of[brand].name);
        tests[test_count++] = (struct CMUnitTest){added->name, run_pairing, NULL, scope_end, added};
    }
}

static const char *own_bucket;

static void run_on_own_bucket(void **state)
{
    ((const test_case *)*state)->run(own_bucket_open(own_bucket));
}

static int test_own_bucket(const char *url)
{
    own_bucket = url;
    for (size_t i = 0; i < COUNT(cases); i++)
        if (cases[i].stores & BUCKETS)
            tests[test_count++] = (struct CMUnitTest){cases[i].name, run_on_own_bucket, NULL,
                                                      scope_end, (void *)&cases[i]};
    return _cmocka_run_group_tests("conformance", tests, test_count, NULL, NULL) != 0;
}

/* The argument selects tests by name, or is the URL of a bucket to test alone. */
int main(int argc, char **argv)
{
    if (argc > 1 && strncmp(argv[1], "s3://", strlen("s3://")) == 0)
        return test_own_bucket(argv[1]);
    for (store_brand brand = 0; brand < BRAND_COUNT; brand++)
        if (brand != LIKE_HIDDEN_CEPH && brand != LIKE_GOOGLE)
            add_tests(brand, NULL);
    for (size_t i = 0; i < COUNT(real_stores); i++)
        add_tests(real_stores[i].twin, &real_stores[i].kind);
    cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests("conformance", tests, test_count, NULL, NULL) != 0;
}
