#include "simulation/model.h"

#include "base/memory.h"

static nk_error *hash_span(nk_span span, model_part *part)
{
    static const atomic_bool never;
    nk_error *error = nk_span_hash(span, &never, NULL, NULL, &part->checksum);
    part->digest = part->checksum;
    if (error || span.checksum != NK_CHECKSUM_CRC32C)
        return error;
    span.checksum = NK_CHECKSUM_SHA256;
    return nk_span_hash(span, &never, NULL, NULL, &part->digest);
}

nk_error *model_request_from(model *self, const nk_call *call, model_request *request)
{
    if (call->part_number > MODEL_MAX_PARTS || call->part_count > MODEL_MAX_PARTS)
        return nk_errorf(NK_INVALID_OPTION, "the simulated store takes %d parts", MODEL_MAX_PARTS);
    *request = (model_request){
        .verb = call->verb,
        .name = model_keep(self, call->name),
        .upload_id = model_keep(self, call->upload_id),
        .operation_id = model_keep(self, call->operation_id),
        .body = model_keep(self, call->body),
        .attributes = model_keep(self, call->attributes),
        .condition = {call->condition.overwrite, model_keep(self, call->condition.if_match)},
        .stamp = model_keep(self, call->stamp),
        .checksum = call->checksum ? call->checksum : NK_CHECKSUM_SHA256,
        .part_number = call->part_number,
        .part.length = call->span.length,
        .part_count = call->part_count,
    };
    for (size_t i = 0; call->parts && i < call->part_count; i++)
        request->part_etags[i] = model_keep(self, call->parts[i].etag);
    return call->span.bytes ? hash_span(call->span, &request->part) : NULL;
}

static bool copy_part_etags(nk_reply *reply, const model_response *response, size_t count)
{
    reply->part_etags = nk_alloc(count * sizeof *reply->part_etags);
    reply->part_count = reply->part_etags ? count : 0;
    bool copied = reply->part_etags;
    for (size_t i = 0; copied && i < count; i++)
        copied = nk_set_string(&reply->part_etags[i], response->part_etags[i]);
    return copied;
}

nk_error *model_reply_to(nk_call *call, const model_request *request,
                         const model_response *response)
{
    nk_reply *reply = &call->reply;
    bool lists = call->verb == NK_PART_ETAGS && response->answer == NK_OK;
    if (!nk_set_string(&reply->etag, response->etag) ||
        !nk_set_string(&reply->version_id, response->version_id) ||
        !nk_set_string(&reply->upload_id, response->upload_id) ||
        !nk_set_string(&reply->body, response->body) ||
        !nk_set_string(&reply->stamp, response->stamp) ||
        (lists && !copy_part_etags(reply, response, call->part_count)))
        return nk_no_memory();
    reply->answer = response->answer;
    reply->fate = response->fate;
    reply->digest = request->part.checksum;
    reply->age = response->age;
    reply->retry_after = response->retry_after;
    reply->ours = response->ours;
    if (reply->answer == NK_TRANSIENT || reply->answer == NK_REFUSED)
        reply->error = nk_errorf(response->reason, "the simulated store failed");
    return nk_error_is(reply->error, NK_OUT_OF_MEMORY) ? nk_no_memory() : NULL;
}
