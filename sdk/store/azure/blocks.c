/* Azure has no uploads. It stages *blocks* under a blob's name, and a commit lists some of them and
 * drops all others. This file makes an upload out of that:
 *
 *   Create      stages a block of one byte, the *witness*, which no commit lists
 *   a part      is a block, whose id is new for each attempt and gives the part its ETag
 *   a listing   shows the upload for as long as the witness is staged, so until any write
 *   Complete    lists the parts as uncommitted blocks
 *
 * No id is sent twice, so once a commit has taken the blocks, nothing brings them back and another
 * Complete fails. Empty content has no block to take: see `repeats_empty`.
 *
 * A block id is 48 hex digits: 24 for the upload, 4 for the part, and 20 for the attempt. Read as
 * base64 that is 36 bytes. All of a blob's ids have to be equally long, and so are AzCopy's.
 *
 * Azure sets an object's options at the commit, which anyone may make. So the upload id carries
 * them: it is those 24 digits, the operation id and the options, between commas. */
#include "store/azure/request.h"

#include "runtime/root.h"

#include <inttypes.h>
#include <stdlib.h>

#define HEX_DIGITS NK_DIGITS "abcdef"
#define WITNESS_ETAG "00000000000000000000"
#define EMPTY_PART_ETAG "empty"

enum {
    UPLOAD_DIGITS = 24,
    NUMBER_DIGITS = 4,
    ETAG_DIGITS = sizeof WITNESS_ETAG - 1,
    TIME_DIGITS = 11, /* Of an ETag. The rest is random. */
};

static void write_block_id(char id[NK_BLOCK_ID_SIZE], const char *upload_id, size_t number,
                           const char *etag)
{
    snprintf(id, NK_BLOCK_ID_SIZE, "%.24s%04x%.20s", upload_id, (unsigned)number & 0xffff, etag);
}

/* It may come from a record, which anyone with access to the store can write. */
static nk_error *check_upload_id(const nk_http_request *http)
{
    const char *id = http->call->upload_id;
    if (strspn(id, HEX_DIGITS) == UPLOAD_DIGITS && id[UPLOAD_DIGITS] == ',' &&
        strchr(id + UPLOAD_DIGITS + 1, ','))
        return NULL;
    return nk_http_error(http, NK_REASON_LEDGER_DAMAGED, "its upload id is not one of Azure's");
}

/* Staging a block */

static nk_error *compose_block(nk_azure_request *request)
{
    nk_http_request *http = &request->http;
    nk_head_add_query(&http->head, "comp", "block");
    nk_head_add_query(&http->head, "blockid", request->block_id);
    if (http->call->verb == NK_SEND_PART)
        return check_upload_id(http);
    nk_text_add(&http->body, "\n");
    return NULL;
}

/* The reply has no ETag, and no body. */
static bool is_staged(const nk_http_request *http)
{
    return http->exchange.status == 201 && nk_http_header(http, nk_azure_dialect.request_id_header);
}

static nk_answer accept_witness(nk_http_request *http)
{
    if (!is_staged(http))
        return NK_TRANSIENT;
    const nk_create_arguments *create = &http->call->create;
    nk_text id = {0};
    nk_text_add_bytes(&id, nk_azure_request_of(http)->block_id, UPLOAD_DIGITS);
    NK_TEXT_ADD(&id, ",", create->operation_id, ",");
    nk_azure_pack_attributes(create->attributes, &id);
    http->call->reply.upload_id = nk_text_take(&id);
    http->no_memory |= !http->call->reply.upload_id;
    return NK_OK;
}

static nk_answer accept_part(nk_http_request *http)
{
    if (!is_staged(http))
        return NK_TRANSIENT;
    nk_part *part = &http->call->reply.part;
    nk_http_keep(http, &part->etag,
                 nk_azure_request_of(http)->block_id + UPLOAD_DIGITS + NUMBER_DIGITS);
    part->digest = http->digest;
    return NK_OK;
}

static nk_next send_witness(nk_job *job, void *state)
{
    char random[NK_ID_SIZE];
    nk_loop_random_id(nk_job_loop(job), random);
    write_block_id(((nk_azure_request *)state)->block_id, random, 0, WITNESS_ETAG);
    return nk_http_send(job, state);
}

/* Azure refuses an empty block. */
static nk_next send_nothing(nk_job *job, nk_call *call)
{
    nk_hasher hasher;
    nk_part *part = &call->reply.part;
    nk_error *error = nk_hasher_start(&hasher, call->send_part.span.checksum);
    if (!error &&
        !(nk_hasher_finish(&hasher, &part->digest) && nk_set_string(&part->etag, EMPTY_PART_ETAG)))
        error = nk_no_memory();
    nk_hasher_clear(&hasher);
    if (error)
        return nk_fail(job, error);
    call->reply.answer = NK_OK;
    call->reply.fate = NK_SETTLED;
    return nk_done(job);
}

/* An ETag begins with the time, so that a listing can tell a part's last attempt. */
static nk_next send_part(nk_job *job, void *state)
{
    nk_azure_request *request = state;
    nk_call *call = request->http.call;
    if (call->send_part.span.length == 0)
        return send_nothing(job, call);
    nk_millis *time = &request->store->last_block_time;
    *time = NK_MAX(*time + 1, nk_loop_wall_clock(nk_job_loop(job)));
    char random[NK_ID_SIZE], etag[2 * NK_ID_SIZE];
    nk_loop_random_id(nk_job_loop(job), random);
    snprintf(etag, sizeof etag, "%0*" PRIx64 "%s", TIME_DIGITS, (uint64_t)*time, random);
    write_block_id(request->block_id, call->upload_id, call->send_part.number, etag);
    return nk_http_send(job, request);
}

/* Listing. A name can have 100,000 blocks, so the reply is searched as text. */

static nk_error *compose_listing(nk_azure_request *request)
{
    bool of_staged = request->http.call->verb == NK_LIST_PARTS;
    nk_head_add_query(&request->http.head, "comp", "blocklist");
    nk_head_add_query(&request->http.head, "blocklisttype",
                      of_staged ? "uncommitted" : "committed");
    return check_upload_id(&request->http);
}

/* The list that the `tag` begins, or "" if there is none. NULL unless the reply is a whole one. */
static const char *list_in(const nk_http_request *http, const char *tag)
{
    const char *text = nk_text_string(&http->exchange.reply);
    const char *root = strstr(text, "<BlockList");
    const char *end = root ? strchr(root, '>') : NULL;
    if (!end || (end[-1] != '/' && !strstr(end, "</BlockList>")))
        return NULL;
    const char *list = strstr(end, tag);
    return list ? list : "";
}

/* What follows the upload's digits in the id of its next block, or NULL. */
static const char *next_block(const char *text, const char *upload_id)
{
    char wanted[sizeof "<Name>" + UPLOAD_DIGITS];
    snprintf(wanted, sizeof wanted, "<Name>%.24s", upload_id);
    while ((text = strstr(text, wanted))) {
        text += strlen(wanted);
        if (strspn(text, HEX_DIGITS) == NUMBER_DIGITS + ETAG_DIGITS)
            return text;
    }
    return NULL;
}

/* A wrong choice among a part's attempts only keeps the upload from being resumed. */
static bool note_block(nk_part_etags *etags, const char *block)
{
    char digits[NUMBER_DIGITS + 1] = "", etag[ETAG_DIGITS + 1] = "";
    memcpy(digits, block, NUMBER_DIGITS);
    memcpy(etag, block + NUMBER_DIGITS, ETAG_DIGITS);
    size_t number = strtoul(digits, NULL, 16);
    if (number == 0 || number > etags->count)
        return true;
    char **known = &etags->items[number - 1];
    return (*known && strcmp(*known, etag) > 0) || nk_set_string(known, etag);
}

static nk_answer accept_staged(nk_http_request *http)
{
    nk_call *call = http->call;
    const char *list = list_in(http, "<UncommittedBlocks>");
    if (!list)
        return NK_TRANSIENT;
    char witness[NK_BLOCK_ID_SIZE];
    write_block_id(witness, call->upload_id, 0, WITNESS_ETAG);
    if (!strstr(list, witness))
        return NK_MISSING;
    if (call->list_parts.count == 0)
        return NK_OK;
    nk_part_etags *etags = &call->reply.part_etags;
    etags->items = nk_alloc(call->list_parts.count * sizeof *etags->items);
    etags->count = etags->items ? call->list_parts.count : 0;
    http->no_memory |= !etags->items;
    for (const char *block = list; (block = next_block(block, call->upload_id));)
        http->no_memory |= !note_block(etags, block);
    return NK_OK;
}

static nk_answer accept_committed(nk_http_request *http)
{
    const char *list = list_in(http, "<CommittedBlocks>");
    if (!list)
        return NK_TRANSIENT;
    const char *block = next_block(list, http->call->upload_id),
               *end = strstr(list, "</CommittedBlocks>");
    return block && end && block < end ? nk_http_accept_write(http) : NK_MISSING;
}

const nk_azure_action nk_azure_find_blocks = {"GET",  NK_AZURE_READS_BLOCKS, "list the blocks of",
                                              "read", compose_listing,       accept_committed};

/* Committing */

/* A block that is listed as the latest would be found among the committed ones too. */
static nk_error *compose_commit(nk_azure_request *request)
{
    nk_http_request *http = &request->http;
    const nk_call *call = http->call;
    nk_error *error = check_upload_id(http);
    if (error)
        return error;
    const char *operation_id = call->upload_id + UPLOAD_DIGITS + 1,
               *comma = strchr(operation_id, ',');
    nk_head_add_query(&http->head, "comp", "blocklist");
    if (!nk_azure_unpack_attributes(request, comma + 1))
        return nk_http_error(http, NK_REASON_LEDGER_DAMAGED,
                             "its upload id has other headers than an object's");
    nk_head_add_headerf(&http->head, nk_azure_dialect.operation_header, "%.*s",
                        (int)(comma - operation_id), operation_id);
    request->condition = call->complete.condition;

    nk_text_add(&http->body, "<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>");
    for (size_t i = 0; i < call->complete.part_count; i++) {
        const char *etag = call->complete.parts[i].etag;
        if (call->complete.part_count == 1 && nk_same(etag, EMPTY_PART_ETAG))
            break;
        if (strlen(etag) != ETAG_DIGITS || !nk_consists_of(etag, HEX_DIGITS))
            return nk_http_error(http, NK_REASON_LEDGER_DAMAGED,
                                 "the ETag of a part is not one of Azure's");
        char id[NK_BLOCK_ID_SIZE];
        write_block_id(id, call->upload_id, i + 1, etag);
        NK_TEXT_ADD(&http->body, "<Uncommitted>", id, "</Uncommitted>");
    }
    nk_text_add(&http->body, "</BlockList>");
    return NULL;
}

nk_job *nk_azure_stage(nk_azure_store *store, nk_call *call)
{
    static const nk_azure_action actions[] = {
        [NK_CREATE] = {"PUT", 0, "begin the upload of", "write", compose_block, accept_witness},
        [NK_SEND_PART] = {"PUT", 0, "send a part of", "write", compose_block, accept_part},
        [NK_LIST_PARTS] = {"GET", NK_AZURE_READS_BLOCKS, "list the parts of", "read",
                           compose_listing, accept_staged},
        [NK_COMPLETE] = {"PUT", NK_AZURE_CONDITIONAL, "complete the upload of", "write",
                         compose_commit, nk_http_accept_write},
    };
    nk_step *first = call->verb == NK_CREATE      ? send_witness
                     : call->verb == NK_SEND_PART ? send_part
                                                  : nk_http_send;
    return nk_azure_send(store, call, &actions[call->verb], first);
}
