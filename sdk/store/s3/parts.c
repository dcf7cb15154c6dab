/* Lists an upload's parts page by page. */
#include "store/s3/parts.h"

#include "base/error.h"
#include "base/memory.h"
#include "store/s3/verbs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct listing {
    nk_s3_store *store;
    nk_call *call;
    nk_s3_request page;
    nk_reply gathered;
    unsigned long last_number;
    char marker[24];
} listing;

static const nk_s3_action list_parts = {.method = "GET",
                                        .traits = NK_S3_ON_UPLOAD,
                                        .doing = "list the parts of",
                                        .permission = "s3:ListMultipartUploadParts",
                                        .accept = nk_s3_accept_parts};

static bool gather(listing *self, const nk_xml *part)
{
    const char *number_text = nk_xml_text(part, "PartNumber");
    const char *etag = nk_xml_text(part, "ETag");
    unsigned long number = number_text ? strtoul(number_text, NULL, 10) : 0;
    self->last_number = NK_MAX(self->last_number, number);
    if (!etag || number == 0 || number > self->gathered.part_count)
        return true;
    char **slot = &self->gathered.part_etags[number - 1];
    if (!nk_set_string(slot, etag + (*etag == '"')) || !*slot)
        return false;
    (*slot)[strcspn(*slot, "\"")] = '\0';
    return true;
}

static nk_step begin, list_page, listed;

static nk_next begin(nk_job *job, void *state)
{
    listing *self = state;
    self->gathered.part_etags = nk_alloc(self->call->part_count * sizeof(char *));
    if (!self->gathered.part_etags)
        return nk_fail(job, nk_no_memory());
    self->gathered.part_count = self->call->part_count;
    return list_page(job, self);
}

static nk_next list_page(nk_job *job, void *state)
{
    listing *self = state;
    nk_reply_clear(&self->call->reply);
    nk_s3_request_clear(&self->page);
    self->page = (nk_s3_request){.store = self->store, .call = self->call, .action = &list_parts};
    snprintf(self->marker, sizeof self->marker, "%lu", self->last_number);
    if (self->last_number > 0)
        self->page.parameters[0] = (nk_pair){"part-number-marker", self->marker};
    return nk_run(job, nk_s3_request_job(&self->page), listed);
}

static nk_next listed(nk_job *job, void *state)
{
    listing *self = state;
    nk_reply *reply = &self->call->reply;
    if (reply->answer != NK_OK)
        return nk_done(job);
    unsigned long before = self->last_number;
    for (const nk_xml *child = self->page.document->children; child; child = child->next)
        if (nk_xml_is(child, "Part") && !gather(self, child))
            return nk_fail(job, nk_no_memory());
    if (nk_same(nk_xml_text(self->page.document, "IsTruncated"), "true") &&
        self->last_number > before && self->last_number < self->gathered.part_count)
        return list_page(job, self);
    reply->part_etags = self->gathered.part_etags;
    reply->part_count = self->gathered.part_count;
    self->gathered = (nk_reply){0};
    return nk_done(job);
}

static void drop_listing(void *state)
{
    listing *self = state;
    nk_s3_request_clear(&self->page);
    nk_reply_clear(&self->gathered);
}

nk_job *nk_s3_part_etags(nk_s3_store *store, nk_call *call)
{
    listing self = {.store = store, .call = call};
    return nk_job_copy(begin, &self, sizeof self, drop_listing);
}
