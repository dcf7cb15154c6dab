#include "store/store.h"

#include "base/error.h"
#include "base/memory.h"
#include "store/azure/azure.h"
#include "store/dir/dir.h"
#include "store/private.h"
#include "store/s3/s3.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_GIVEN_ETAG_LENGTH = 1024
};

#define KINDS "give s3://bucket, az://container or a directory"

nk_error *nk_store_open(nk_store **store, const char *location, const nk_client_options *options)
{
    *store = NULL;
    if (!location || !*location)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the store is empty: " KINDS);
    if (strncasecmp(location, "s3:", strlen("s3:")) == 0)
        return nk_s3_open(store, location, options ? options->s3 : NULL);
    if (nk_is_on_azure(location))
        return nk_azure_open(store, location, options ? options : &(nk_client_options){0});
    size_t scheme = strcspn(location, ":/");
    if (strcasestr(location, "AccountKey=") || strstr(location, "?sig=") ||
        strstr(location, "&sig="))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the store's name has a key or a SAS in it: " KINDS ", and put that in "
                         "AZURE_STORAGE_CONNECTION_STRING or AZURE_STORAGE_SAS_TOKEN");
    if (!nk_starts_with(location + scheme, "://"))
        return nk_dir_open(store, location);
    if (nk_segment_spells(location, scheme, "gs"))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "Google Cloud Storage (gs://) is not supported: " KINDS);
    /* Only the scheme is quoted, because the rest of a URL can hold a password. */
    return nk_errorf(NK_REASON_INVALID_OPTION,
                     "a store cannot begin with %.*s://: " KINDS ", and put a server's address in "
                     "AWS_ENDPOINT_URL or AZURE_STORAGE_SERVICE_ENDPOINT",
                     (int)scheme, location);
}

/* Calls */

const char *nk_verb_name(nk_verb verb)
{
    static const char *const names[] = {
        [NK_READ] = "read",
        [NK_SWAP] = "swap",
        [NK_LIST_RECORDS] = "list_records",
        [NK_CREATE] = "create",
        [NK_SEND_PART] = "send_part",
        [NK_LIST_PARTS] = "list_parts",
        [NK_COMPLETE] = "complete",
        [NK_SPOIL] = "spoil",
        [NK_ABORT] = "abort",
        [NK_TIDY] = "tidy",
        [NK_SWEEP] = "sweep",
        [NK_HEAD] = "head",
        [NK_FIND_VERSION] = "find_version",
        [NK_PUT] = "put",
        [NK_READ_RANGE] = "read_range",
        [NK_EXAMINE] = "examine",
    };
    return (size_t)verb < NK_COUNT(names) ? names[verb] : "unknown";
}

nk_error *nk_lacks_verb(const nk_store *store, nk_verb verb)
{
    return nk_errorf(NK_REASON_STORE_UNSUPPORTED, "%s does not support the request \"%s\"",
                     store->label, nk_verb_name(verb));
}

void nk_reply_clear(nk_call *call)
{
    nk_reply *reply = &call->reply;
    nk_error_free(reply->error);
    switch (call->verb) {
    case NK_READ:
    case NK_SWAP:
        nk_free(reply->record.body);
        nk_free(reply->record.etag);
        break;
    case NK_LIST_RECORDS:
        for (size_t i = 0; i < reply->page.count; i++)
            nk_free(reply->page.items[i].name);
        nk_free(reply->page.items);
        nk_free(reply->page.next);
        break;
    case NK_CREATE:
        nk_free(reply->upload_id);
        break;
    case NK_SEND_PART:
        nk_free(reply->part.etag);
        break;
    case NK_LIST_PARTS:
        for (size_t i = 0; i < reply->part_etags.count; i++)
            nk_free(reply->part_etags.items[i]);
        nk_free(reply->part_etags.items);
        break;
    case NK_COMPLETE:
    case NK_HEAD:
    case NK_FIND_VERSION:
    case NK_PUT:
        nk_free(reply->object.etag);
        nk_free(reply->object.version_id);
        nk_free(reply->object.stamp);
        break;
    case NK_READ_RANGE:
        nk_free(reply->range.etag);
        break;
    case NK_SPOIL:
    case NK_ABORT:
    case NK_TIDY:
    case NK_SWEEP:
    case NK_EXAMINE:
        break;
    }
    *reply = (nk_reply){0};
}

bool nk_page_add(nk_page *page, const char *name, nk_millis written_at)
{
    if (page->count % NK_PAGE_SIZE == 0) {
        nk_listed *items = nk_resize(page->items, (page->count + NK_PAGE_SIZE) * sizeof *items);
        if (!items)
            return false;
        page->items = items;
    }
    nk_listed *item = &page->items[page->count++];
    *item = (nk_listed){.written_at = written_at};
    return nk_set_string(&item->name, name);
}

/* ETags */

/* A quote would end it early in a header or in XML. */
bool nk_is_etag(const char *text)
{
    return nk_is_id(text) && !strchr(text, '"');
}

nk_error *nk_copy_etag(char **etag, const char *given)
{
    size_t length = strlen(given);
    bool quoted = length >= 2 && given[0] == '"' && given[length - 1] == '"';
    if (!nk_set_string(etag, given + quoted) || !*etag)
        return nk_no_memory();
    length -= quoted ? 2 : 0;
    (*etag)[length] = '\0';
    if (length == 0)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the ETag to match is empty");
    if (length > MAX_GIVEN_ETAG_LENGTH)
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "the ETag to match has %zu bytes, and the limit is %d", length,
                         MAX_GIVEN_ETAG_LENGTH);
    if (!nk_is_utf8(*etag))
        return nk_errorf(NK_REASON_INVALID_OPTION, "the ETag to match \"%s\" is not UTF-8", *etag);
    if (!nk_is_etag(*etag) || strpbrk(*etag, " *"))
        return nk_errorf(NK_REASON_INVALID_OPTION, "%s is not the ETag of one object", given);
    return NULL;
}

bool nk_condition_holds(nk_condition condition, const char *etag)
{
    return condition.if_match ? nk_same(condition.if_match, etag) : condition.overwrite || !etag;
}

/* The private folder */

const char *const nk_private_names[] = {"doctor", "format", "keys",  "locks",   "probe",
                                        "reaper", "sets",   "trash", "uploads", NULL};

bool nk_segment_spells(const char *segment, size_t length, const char *name)
{
    return length == strlen(name) && strncasecmp(segment, name, length) == 0;
}

/* `rest` follows a ".nk" segment. Under any other name there, a store can reach nothing of nk's. */
static bool overlaps_private_names(const char *rest)
{
    size_t length = strcspn(rest, "/\\");
    for (const char *const *name = nk_private_names; *name; name++)
        if (nk_segment_spells(rest, length, *name))
            return true;
    return length == 0;
}

const char *nk_prefix_fault(const char *prefix)
{
    if (!nk_is_utf8(prefix))
        return "is not UTF-8";
    if (nk_has_control_character(prefix))
        return "has a control character";
    for (const char *segment = prefix; *segment; segment++) {
        size_t length = strcspn(segment, "/\\"); /* Some stores take a backslash for a slash. */
        if (length == 0)
            return "has an empty segment";
        if (length <= 2 && strncmp(segment, "..", length) == 0)
            return "has a \".\" or \"..\" segment";
        if (nk_segment_spells(segment, length, NK_PRIVATE_FOLDER) &&
            overlaps_private_names(segment + length + 1))
            return "is within a \".nk\" folder, which is reserved for another store's records";
        segment += length;
    }
    return NULL;
}
