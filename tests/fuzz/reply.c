/* S3's replies, through the real store. The input is a letter for the verb, from "a" in the order
 * of nk_verb and in capitals for an If-Match, and then a script for canned.h. */
#include "canned.h"
#include "fuzz.h"

#include "base/checks.h"
#include "base/memory.h"
#include "protocol/record.h"

#define BUCKET_URL "http://127.0.0.1:1/bucket"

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
static void check_fits_a_record(const nk_reply *reply)
{
    const char *etag = reply->etag ? reply->etag : "etag";
    const char *upload_id = reply->upload_id ? reply->upload_id : "id";
    json_auto_t *change = nk_change_give_up("name", upload_id);
    json_object_set_new(change, "if_match", json_string(etag));
    json_object_set_new(change, "receipt",
                        json_pack("{ss ss*}", "etag", etag, "version_id", reply->version_id));
    nk_record written, read;
    demand(!nk_record_next(&written, &NK_NO_RECORD, change, "key", "nonce", 0));
    SCOPED char *text = nk_record_format(&written);
    demand(!nk_record_parse(&read, text, "key"));
    demand(nk_same(read.upload_id, upload_id) && nk_same(read.etag, etag));
    demand(!reply->version_id || nk_same(read.version_id, reply->version_id));
    nk_record_clear(&written);
    nk_record_clear(&read);
}

static bool has_its_fields(const nk_call *call)
{
    const nk_reply *reply = &call->reply;
    switch (call->verb) {
    case NK_READ:
    case NK_READ_RANGE:
        return reply->body && reply->etag && reply->age >= 0;
    case NK_SWAP:
    case NK_SEND_PART:
    case NK_COMPLETE:
    case NK_HEAD:
    case NK_PUT:
        return reply->etag;
    case NK_FIND_VERSION:
        return reply->etag && reply->ours;
    case NK_CREATE:
        return reply->upload_id;
    case NK_PART_ETAGS:
        return reply->part_count == call->part_count;
    case NK_LIST_RECORDS:
        return !reply->page.next || *reply->page.next;
    default:
        return true;
    }
}

static void check_reply(const nk_call *call)
{
    const nk_reply *reply = &call->reply;
    bool failed = reply->answer == NK_TRANSIENT || reply->answer == NK_REFUSED;
    /* A store that refuses to list versions has no proof, and the error says why. */
    bool listing_refused =
        call->verb == NK_FIND_VERSION && reply->answer == NK_MISSING && last_status / 100 != 2;
    demand(failed ? reply->error != NULL : listing_refused || !reply->error);
    demand(!reply->error || is_printable(nk_error_message(reply->error)));
    demand(reply->retry_after >= 0);
    for (size_t i = 0; i < call->checks->count; i++)
        demand(is_printable(call->checks->items[i].finding));
    /* Silence and a server's failure prove nothing. */
    if (last_status == 0 || (last_status >= 500 && last_status != 501))
        demand(reply->answer == NK_TRANSIENT && reply->fate == NK_IN_DOUBT);
    if (reply->answer == NK_OK && call->verb != NK_EXAMINE) {
        demand(last_status / 100 == 2 && reply->fate == NK_SETTLED && has_its_fields(call));
        check_fits_a_record(reply);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED char *input = string_of(data, size);
    bool if_match = *input < 'a';
    nk_verb verb = (nk_verb)(*input - (if_match ? 'A' : 'a'));
    if (verb > NK_EXAMINE || verb == NK_TIDY || verb == NK_SWEEP)
        return 0;
    static const nk_part parts[] = {{.etag = "one"}, {.etag = "two"}, {.etag = "three"}};
    nk_bytes bytes = NK_BYTES_INIT;
    bytes.memory = (const unsigned char *)"abc";
    nk_checks checks = {0};
    nk_call call = {.verb = verb,
                    .name = "name",
                    .upload_id = "id",
                    .operation_id = "op",
                    .condition.if_match = if_match ? "old" : NULL,
                    .body = "{}",
                    .part_number = 1,
                    .span = {&bytes, 0, 3, NK_CHECKSUM_SHA256},
                    .parts = parts,
                    .part_count = NK_COUNT(parts),
                    .stamp = "stamp",
                    .checks = &checks};
    nk_store *store;
    demand(!nk_store_open(&store, "s3://bucket/prefix", NULL));
    call_with_replies(store, &call, input, watch);
    check_reply(&call);
    nk_reply_clear(&call.reply);
    nk_checks_clear(&checks);
    store->close(store);
    return 0;
}
