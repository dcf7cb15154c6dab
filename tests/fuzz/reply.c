/* A server's replies, through the real store. The input is a letter that chooses a call in
 * make_call, in capitals for an If-Match, and then a script for canned.h. For Azure an @ comes
 * first, and what follows the letter is the end of the upload's id, which has the object's options.
 */
#include "canned.h"
#include "fuzz.h"

#include "base/checks.h"
#include "base/json.h"
#include "base/memory.h"
#include "ledger/change.h"

#define BUCKET_URL "http://127.0.0.1:1/bucket"
#define ETAG(last) "0000000000000000000" #last

static long last_status;

/* Whatever the replies so far have said, a request is for the same object, and is well formed. */
static void watch(const nk_exchange *request, long status)
{
    const char *url = request->url.data;
    SCOPED char *path = formatted("%.*s", (int)strcspn(url, "?"), url);
    demand(nk_same(path, BUCKET_URL "/prefix/name") ||
           (nk_same(path, BUCKET_URL) && nk_same(request->method, "GET")));
    demand(is_printable(url) && !strpbrk(url, " #"));
    for (const struct curl_slist *header = request->headers; header; header = header->next)
        demand(is_printable(header->data));
    last_status = status;
}

/* What a store gives goes into a record, which has to give it back. */
static void check_fits_a_record(const char *upload_id, const char *etag, const char *version_id)
{
    json_auto_t *change = nk_change_give_up("name", upload_id);
    json_object_set_new(change, "if_match", json_string(etag));
    json_object_set_new(change, "receipt",
                        json_pack("{ss ss*}", "etag", etag, "version_id", version_id));
    nk_record written, read;
    demand(!nk_record_next(&written, &NK_NO_RECORD, change, "key", "nonce", 0));
    SCOPED char *text = nk_json_format(written.json);
    demand(!nk_record_parse(&read, text, "key", LIMITS));
    demand(nk_same(read.upload_id, upload_id) && nk_same(read.etag, etag));
    demand(!version_id || nk_same(read.version_id, version_id));
    nk_record_clear(&written);
    nk_record_clear(&read);
}

static void check_etag(const char *etag, const char *version_id)
{
    demand(nk_is_etag(etag));
    check_fits_a_record("id", etag, version_id);
}

static void check_fields(const nk_call *call)
{
    const nk_reply *reply = &call->reply;
    switch (call->verb) {
    case NK_READ:
    case NK_SWAP:
        demand(call->verb == NK_SWAP || (reply->record.body && reply->record.age >= 0));
        check_etag(reply->record.etag, NULL);
        break;
    case NK_READ_RANGE:
        check_etag(reply->range.etag, NULL);
        break;
    case NK_SEND_PART:
        check_etag(reply->part.etag, NULL);
        break;
    case NK_COMPLETE:
    case NK_HEAD:
    case NK_PUT:
    case NK_FIND_VERSION:
        demand(call->verb != NK_FIND_VERSION || reply->object.ours);
        check_etag(reply->object.etag, reply->object.version_id);
        break;
    case NK_CREATE:
        demand(reply->upload_id);
        check_fits_a_record(reply->upload_id, "etag", NULL);
        break;
    case NK_LIST_PARTS:
        demand(reply->part_etags.count == call->list_parts.count);
        break;
    case NK_LIST_RECORDS:
        demand(!reply->page.next || *reply->page.next);
        break;
    default:
        break;
    }
}

static void check_reply(const nk_call *call, const nk_checks *checks)
{
    const nk_reply *reply = &call->reply;
    bool failed = reply->answer == NK_TRANSIENT || reply->answer == NK_REFUSED;
    /* A store that refuses to list versions has no proof, and the error says why. */
    bool listing_refused =
        call->verb == NK_FIND_VERSION && reply->answer == NK_MISSING && last_status / 100 != 2;
    demand(failed ? reply->error != NULL : listing_refused || !reply->error);
    demand(!reply->error || is_printable(nk_error_message(reply->error)));
    demand(reply->retry_after >= 0);
    for (size_t i = 0; i < checks->count; i++)
        demand(is_printable(checks->items[i].finding));
    /* Silence and a server's failure prove nothing. */
    if (last_status == 0 || (last_status >= 500 && last_status != 501))
        demand(reply->answer == NK_TRANSIENT && reply->fate == NK_IN_DOUBT);
    if (reply->answer == NK_OK && call->verb != NK_EXAMINE) {
        demand(last_status / 100 == 2 && reply->fate == NK_SETTLED);
        check_fields(call);
    }
}

/* Its name is NULL if the letter stands for no call. */
static nk_call make_call(char letter, nk_span span, nk_checks *checks)
{
    static const nk_part parts[] = {{.etag = ETAG(1)}, {.etag = ETAG(2)}, {.etag = ETAG(3)}};
    static char range[3];
    const char *if_match = letter < 'a' ? "old" : NULL;
    const nk_call calls[] = {
        ['a' - 'a'] = {NK_READ, .name = "name"},
        ['b' - 'a'] = {NK_SWAP, "name", .swap = {"{}", if_match}},
        ['c' - 'a'] = {NK_CREATE, "name", .create.operation_id = "op"},
        ['d' - 'a'] = {NK_SEND_PART, "name", "id", .send_part = {1, .span = span}},
        ['e' - 'a'] = {NK_LIST_PARTS, "name", .upload_id = "id"},
        ['f' - 'a'] = {NK_COMPLETE, "name", "id",
                       .complete = {parts, NK_COUNT(parts), .condition.if_match = if_match}},
        ['g' - 'a'] = {NK_ABORT, "name", .upload_id = "id"},
        ['h' - 'a'] = {NK_HEAD, "name", "id", .look.operation_id = "op"},
        ['i' - 'a'] = {NK_FIND_VERSION, "name", "id", .look.operation_id = "op"},
        ['k' - 'a'] = {NK_LIST_PARTS, "name", "id", .list_parts.count = NK_COUNT(parts)},
        ['l' - 'a'] = {NK_PUT, "name", .put = {span, .if_match = if_match, .stamp = "stamp"}},
        ['m' - 'a'] = {NK_LIST_RECORDS, .name = "name"},
        ['n' - 'a'] = {NK_READ_RANGE, "name", .range = {.length = sizeof range, .into = range}},
        ['p' - 'a'] = {NK_EXAMINE, "name", .examine = {checks, .holds_records = true}},
    };
    size_t index = (size_t)(letter - (if_match ? 'A' : 'a'));
    return index < NK_COUNT(calls) ? calls[index] : (nk_call){0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const atomic_bool never;
    SCOPED char *input = string_of(data, size);
    nk_bytes bytes = NK_BYTES_INIT;
    bytes.memory = (const unsigned char *)"abc";
    nk_checks checks = {0};
    bool on_azure = *input == '@';
    const char *choice = input + on_azure;
    nk_call call = make_call(*choice, (nk_span){&bytes, 0, 3, NK_CHECKSUM_SHA256}, &checks);
    if (!call.name)
        return 0;
    if (call.verb == NK_PUT)
        demand(!nk_span_hash(call.put.span, &never, NULL, NULL, &call.put.digest));
    SCOPED char *upload_id =
        formatted("0123456789abcdef01234567,op,%.*s", (int)strcspn(choice + 1, "\f"), choice + 1);
    if (on_azure && call.upload_id)
        call.upload_id = upload_id;
    if (on_azure && !nk_is_id(upload_id))
        return 0;
    nk_store *store;
    demand(!nk_store_open(&store, on_azure ? "az://bucket/prefix" : "s3://bucket/prefix", NULL));
    last_status = -1;
    call_with_replies(store, &call, input, watch);
    check_reply(&call, &checks);
    nk_reply_clear(&call);
    nk_checks_clear(&checks);
    store->kind->close(store);
    return 0;
}
