#include "simulation/model.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The ETag of an empty part, where that is no block and so is never used up. */
#define NO_BLOCK "empty"

typedef struct model_block {
    struct model_block *next;
    max_align_t bytes[];
} model_block;

static void need_room(bool has_room, const char *what)
{
    if (has_room)
        return;
    fprintf(stderr, "the simulated store has no room for more %s\n", what);
    abort();
}

/* The tables are filled as they are used, because clearing them would take most of a short run. */
model *model_new(store_brand brand)
{
    model *self = malloc(sizeof *self);
    need_room(self, "tables");
    memset(self, 0, offsetof(model, records));
    self->quirks = &quirks_of[brand];
    self->page_size = MODEL_PAGE_SIZE;
    return self;
}

void model_free(model *self)
{
    for (model_block *block = self->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(self);
}

void *model_allocate(model *self, size_t size)
{
    model_block *block = malloc(sizeof *block + size);
    need_room(block, "bytes");
    block->next = self->blocks;
    self->blocks = block;
    return block->bytes;
}

const char *model_keep(model *self, const char *string)
{
    if (!string)
        return NULL;
    size_t size = strlen(string) + 1;
    return memcpy(model_allocate(self, size), string, size);
}

static const char *fresh_name(model *self, char letter)
{
    char name[16];
    snprintf(name, sizeof name, "%c%u", letter, ++self->serial);
    return model_keep(self, name);
}

/* Equal bytes have equal ETags. The hash is FNV-1a. */
static const char *etag_of(model *self, const void *bytes, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    char *etag = model_allocate(self, 2 * sizeof hash + 1);
    nk_hex(&hash, sizeof hash, etag);
    return etag;
}

static const char *etag_of_write(model *self, const void *bytes, size_t length)
{
    return self->quirks->stages_blocks ? fresh_name(self, 'e') : etag_of(self, bytes, length);
}

static const model_response unsupported = {NK_REFUSED, NK_SETTLED,
                                           .reason = NK_REASON_STORE_UNSUPPORTED};

static model_response answer(nk_answer word)
{
    return (model_response){.answer = word, .fate = NK_SETTLED};
}

const char *model_answer_name(nk_answer answer)
{
    static const char *const names[] = {
        [NK_TRANSIENT] = "transient",
        [NK_REFUSED] = "refused",
        [NK_OK] = "ok",
        [NK_MISSING] = "missing",
        [NK_CONDITION_FAILED] = "condition failed",
        [NK_BAD_PART] = "bad part",
        [NK_DEAD] = "dead",
        [NK_EXPIRED] = "expired",
    };
    return names[answer];
}

/* Times are in whole seconds, as on S3. */
static nk_millis in_whole_seconds(nk_millis time)
{
    return time / 1000 * 1000;
}

bool model_meets(nk_condition condition, const char *etag)
{
    return condition.overwrite || (condition.if_match ? nk_same(condition.if_match, etag) : !etag);
}

static bool allows(const model *self, const model_request *request, const char *etag)
{
    if (self->quirks->never_matches && request->condition.if_match)
        return false;
    if (model_meets(request->condition, etag) ||
        (self->quirks->ignores_if_match_on_complete && request->verb == NK_COMPLETE &&
         request->condition.if_match) ||
        (self->quirks->ignores_conditions_on_complete && request->verb == NK_COMPLETE) ||
        (!etag && self->quirks->ignores_if_match_on_missing))
        return true;
    return self->quirks->ignores_conditions &&
           (!request->condition.if_match || request->verb == NK_COMPLETE);
}

/* Records */

bool is_swap_to(const model_request *request, const char *state)
{
    return request->verb == NK_SWAP && request->body && strstr(request->body, state);
}

const model_record *model_find_record(const model *self, const char *name)
{
    for (size_t i = self->record_count; i-- > 0;)
        if (nk_same(self->records[i].name, name))
            return &self->records[i];
    return NULL;
}

static model_record *record_at(model *self, const char *name)
{
    const model_record *found = model_find_record(self, name);
    if (found)
        return &self->records[found - self->records];
    need_room(self->record_count < MODEL_MAX_RECORDS, "records");
    self->records[self->record_count] = (model_record){.name = name};
    return &self->records[self->record_count++];
}

static model_response read_record(model *self, const model_request *request)
{
    const model_record *record = record_at(self, request->name);
    model_response response = answer(record->body ? NK_OK : NK_MISSING);
    response.body = record->body;
    response.etag = record->etag;
    response.age = record->body ? self->now - record->written_at : 0;
    return response;
}

static model_response swap_record(model *self, const model_request *request)
{
    model_record *record = record_at(self, request->name);
    if (self->quirks->one_write_a_second && record->body && self->now < record->written_at + 1000)
        return (model_response){NK_TRANSIENT, NK_SETTLED, NK_REASON_STORE_UNREACHABLE,
                                .retry_after = 1000};
    if (!allows(self, request, record->etag))
        return answer(NK_CONDITION_FAILED);
    record->body = request->body;
    record->etag = etag_of_write(self, request->body, strlen(request->body));
    record->written_at = self->now;
    return (model_response){NK_OK, NK_SETTLED, .etag = record->etag};
}

/* Objects */

/* It may be a deletion. */
static const model_version *last_among(const model *self, size_t count, const char *name)
{
    for (size_t i = count; i-- > 0;)
        if (nk_same(self->versions[i].name, name) && !self->versions[i].overtaken_by)
            return &self->versions[i];
    return NULL;
}

static const model_version *unless_deleted(const model_version *version)
{
    return version && version->etag ? version : NULL;
}

const model_version *model_current(const model *self, const char *name)
{
    return unless_deleted(last_among(self, self->version_count, name));
}

const model_version *model_replaced_by(const model *self, const model_version *version)
{
    return unless_deleted(last_among(self, (size_t)(version - self->versions), version->name));
}

const model_version *model_version_of(const model *self, const model_upload *upload)
{
    for (size_t i = 0; upload && i < self->version_count; i++)
        if (self->versions[i].upload == upload)
            return &self->versions[i];
    return NULL;
}

/* It has no name if nothing is to be listed at that place. */
static model_record entry_at(const model *self, bool of_records, size_t place)
{
    if (of_records)
        return self->records[place].body ? self->records[place] : (model_record){0};
    const model_version *version = &self->versions[place];
    return (model_record){version == model_current(self, version->name) ? version->name : NULL,
                          .written_at = version->written_at};
}

/* The cursor is a place in the table of records, or in that of versions. */
static model_response list_folder(model *self, const model_request *request)
{
    model_response response = {NK_OK, NK_SETTLED, .listed_at = in_whole_seconds(self->now)};
    bool of_records = nk_starts_with(request->name, ".nk/");
    size_t count = 0, end = of_records ? self->record_count : self->version_count;
    for (size_t i = request->cursor ? strtoul(request->cursor, NULL, 10) : 0; i < end; i++) {
        model_record entry = entry_at(self, of_records, i);
        if (!entry.name || !nk_starts_with(entry.name, request->name))
            continue;
        if (count == self->page_size) {
            char next[24];
            snprintf(next, sizeof next, "%zu", i);
            response.next = model_keep(self, next);
            break;
        }
        response.listed[count++] = (model_record){entry.name + strlen(request->name),
                                                  .written_at = in_whole_seconds(entry.written_at)};
    }
    return response;
}

static bool allows_object(const model *self, const model_request *request)
{
    const model_version *current = model_current(self, request->name);
    return allows(self, request, current ? current->etag : NULL);
}

static void drop_blocks(model *self, const char *name)
{
    for (model_upload *each = self->uploads; each < self->uploads + self->upload_count; each++) {
        if (!nk_same(each->name, name))
            continue;
        model_destroy(each);
        each->held = 0;
    }
}

void model_collect_blocks(model *self)
{
    for (size_t i = 0; self->quirks->stages_blocks && i < self->upload_count; i++) {
        nk_millis last = 0;
        for (size_t j = 0; j < self->upload_count; j++)
            if (nk_same(self->uploads[j].name, self->uploads[i].name))
                last = NK_MAX(last, self->uploads[j].staged_at);
        if (self->now - last > BLOCK_LIFE)
            drop_blocks(self, self->uploads[i].name);
    }
}

static model_version *add_version(model *self, const char *name, const char *etag)
{
    if (self->quirks->stages_blocks && !self->quirks->only_commits_drop_blocks)
        drop_blocks(self, name);
    need_room(self->version_count < MODEL_MAX_VERSIONS, "versions");
    const char *id = self->quirks->versioned ? fresh_name(self, 'v') : NULL;
    self->versions[self->version_count] =
        (model_version){name, id, etag, .written_at = self->now, .begun = ++self->serial};
    return &self->versions[self->version_count++];
}

void model_put(model *self, const char *name)
{
    model_version *version = add_version(self, name, fresh_name(self, 'e'));
    version->parts[version->part_count++] = (model_part){.bytes = "an outside", .length = 10};
}

void model_copy(model *self, const char *from, const char *to)
{
    const model_version *original = model_current(self, from);
    model_version *copy = add_version(self, to, fresh_name(self, 'e'));
    copy->operation_id = original->operation_id;
    copy->part_count = original->part_count;
    memcpy(copy->parts, original->parts, sizeof copy->parts);
}

void model_delete(model *self, const char *name)
{
    add_version(self, name, NULL);
}

uint64_t model_size_of(const model_version *version)
{
    uint64_t size = 0;
    for (size_t i = 0; i < version->part_count; i++)
        size += version->parts[i].length;
    return size;
}

static model_response describe(const model_version *version)
{
    if (!version)
        return answer(NK_MISSING);
    return (model_response){NK_OK, NK_SETTLED, .etag = version->etag, .version_id = version->id,
                            .size = model_size_of(version)};
}

static model_response read_range(model *self, const model_request *request)
{
    const model_version *current = model_current(self, request->name);
    model_response response = describe(current);
    if (!current || response.size < request->offset + request->part.length)
        return answer(NK_MISSING);
    char *content = model_allocate(self, response.size);
    response.body = content + request->offset;
    for (size_t i = 0; i < current->part_count; i++)
        content = mempcpy(content, current->parts[i].bytes, current->parts[i].length);
    return response;
}

static model_response head(model *self, const model_request *request)
{
    const model_version *current = model_current(self, request->name);
    model_response response = describe(current);
    response.stamp = current ? current->stamp : NULL;
    response.written_at = current ? in_whole_seconds(current->written_at) : 0;
    response.ours = current && !(current->upload && current->upload->tidied) &&
                    nk_same(current->operation_id, request->operation_id);
    return response;
}

static model_response find_version(model *self, const model_upload *upload)
{
    bool kept = self->quirks->versioned || (self->quirks->directory && !upload->tidied);
    const model_version *version = model_version_of(self, upload);
    /* A blob shows the blocks that it is made of. */
    kept |= self->quirks->stages_blocks && version == model_current(self, upload->name);
    return describe(kept ? version : NULL);
}

static model_response put(model *self, const model_request *request)
{
    if (!allows_object(self, request))
        return answer(NK_CONDITION_FAILED);
    model_version *version = add_version(
        self, request->name, etag_of_write(self, request->part.bytes, request->part.length));
    version->stamp = request->stamp;
    version->sender = request->sender;
    version->checksum = request->checksum;
    version->parts[version->part_count++] = request->part;
    return describe(version);
}

/* Uploads */

model_upload *model_find_upload(model *self, const char *id)
{
    for (size_t i = 0; id && i < self->upload_count; i++)
        if (nk_same(self->uploads[i].id, id))
            return &self->uploads[i];
    return NULL;
}

static model_response create(model *self, const model_request *request)
{
    need_room(self->upload_count < MODEL_MAX_UPLOADS, "uploads");
    const char *id = fresh_name(self, 'u');
    self->uploads[self->upload_count++] = (model_upload){id,
                                                         request->name,
                                                         request->operation_id,
                                                         request->attributes,
                                                         request->checksum,
                                                         .versions_before = self->version_count,
                                                         .is_blocks = self->quirks->stages_blocks,
                                                         .staged_at = self->now,
                                                         .begun = self->serial};
    return (model_response){NK_OK, NK_SETTLED, .upload_id = id};
}

static void revive(const model *self, model_upload *upload)
{
    bool completed = upload->state == UPLOAD_PUBLISHED;
    if (!(completed ? self->quirks->revives_completed : self->quirks->revives_aborted))
        return;
    upload->revived |= completed;
    upload->state = UPLOAD_OPEN;
    memset(upload->parts, 0, sizeof upload->parts);
}

static model_response send_part(model *self, model_upload *upload, const model_request *request)
{
    if (upload->state != UPLOAD_OPEN && request->admitted)
        revive(self, upload);
    if ((upload->state != UPLOAD_OPEN && !self->quirks->stages_blocks) ||
        (upload->spoiled && self->quirks->directory))
        return answer(NK_MISSING);
    if (self->quirks->stages_blocks && request->part.length == 0) {
        upload->parts[0] = request->part;
        return (model_response){NK_OK, NK_SETTLED, .etag = upload->parts[0].etag = NO_BLOCK};
    }
    upload->staged_at = self->now;
    if (upload->jammed)
        return (model_response){NK_REFUSED, NK_SETTLED, .reason = NK_REASON_INVALID_NAME};
    if (request->checksum != upload->checksum)
        return unsupported;
    model_part *part = &upload->parts[request->part_number - 1];
    const char *etag = self->quirks->encrypts
                           ? fresh_name(self, 'p')
                           : etag_of(self, request->part.bytes, request->part.length);
    unsigned bit = 1U << (request->part_number - 1);
    const model_part *replaced =
        self->quirks->keeps_replaced_parts && upload->held & bit
            ? memcpy(model_allocate(self, sizeof *part), part, sizeof *part)
            : NULL;
    upload->held |= bit;
    *part = request->part;
    part->replaced = replaced;
    part->etag = etag;
    return (model_response){NK_OK, NK_SETTLED, .etag = etag};
}

static const char *part_etag(const model_upload *upload, size_t index)
{
    return upload->held & 1U << index ? upload->parts[index].etag : NULL;
}

/* On a store that may revive, an upload without parts passes for a completed one. */
static model_response list_parts(const model *self, const model_upload *upload)
{
    bool shown = upload->held || !model_capabilities(self->quirks).may_revive ||
                 self->quirks->is_known_not_to_revive;
    model_response response = answer(upload->state == UPLOAD_OPEN && shown ? NK_OK : NK_MISSING);
    for (size_t i = 0; i < MODEL_MAX_PARTS; i++)
        response.part_etags[i] = part_etag(upload, i);
    return response;
}

static void end_upload(model_upload *upload, upload_state state)
{
    upload->state = state;
    upload->held = 0;
}

void model_destroy(model_upload *upload)
{
    if (upload->state != UPLOAD_OPEN)
        return;
    end_upload(upload, UPLOAD_ABORTED);
    upload->destroyed = true;
}

void model_lose_parts(model_upload *upload, bool jams)
{
    if (upload->state != UPLOAD_OPEN)
        return;
    upload->held = 0;
    upload->lost_parts = true;
    upload->jammed |= jams;
}

static model_response spoil(model_upload *upload)
{
    upload->spoiled |= upload->state == UPLOAD_OPEN;
    return answer(upload->state == UPLOAD_OPEN ? NK_OK : NK_MISSING);
}

static model_response abort_upload(model_upload *upload)
{
    upload->abort_answered = true;
    if (upload->state != UPLOAD_OPEN)
        return answer(NK_MISSING);
    end_upload(upload, UPLOAD_ABORTED);
    return answer(NK_OK);
}

/* An Abort that came in between does not take the parts from a Complete that is running. */
static const model_part *named_part(const model_upload *upload, const model_request *request,
                                    size_t index)
{
    if (nk_same(request->part_etags[index], NO_BLOCK))
        return &upload->parts[0];
    bool gone = (upload->state == UPLOAD_OPEN || upload->is_blocks) && !part_etag(upload, index);
    const model_part *part = gone ? NULL : &upload->parts[index];
    while (part && !nk_same(part->etag, request->part_etags[index]))
        part = part->replaced;
    return part;
}

static bool was_written_since_create(const model *self, const model_upload *upload)
{
    const model_version *last = last_among(self, self->version_count, upload->name);
    return last && (size_t)(last - self->versions) >= upload->versions_before;
}

bool model_has_parts(const model_upload *upload, const model_request *complete)
{
    for (size_t i = 0; i < complete->part_count; i++)
        if (!named_part(upload, complete, i))
            return false;
    return true;
}

nk_answer model_would_answer(const model *self, const model_upload *upload,
                             const model_request *complete)
{
    if (upload->spoiled)
        return NK_DEAD;
    if (!allows_object(self, complete))
        return NK_CONDITION_FAILED;
    if (self->quirks->orders_by_create && !complete->condition.overwrite &&
        was_written_since_create(self, upload))
        return NK_DEAD;
    if (upload->jammed)
        return NK_REFUSED;
    return model_has_parts(upload, complete) ? NK_OK : upload->is_blocks ? NK_MISSING : NK_BAD_PART;
}

static model_response publish(model *self, model_upload *upload, const model_request *request)
{
    const model_version *last = last_among(self, self->version_count, upload->name);
    model_part parts[MODEL_MAX_PARTS];
    for (size_t i = 0; i < request->part_count; i++)
        parts[i] = *named_part(upload, request, i);
    end_upload(upload, UPLOAD_PUBLISHED);
    if (upload->is_blocks)
        drop_blocks(self, upload->name);
    model_version *version = add_version(self, upload->name, fresh_name(self, 'e'));
    version->upload = upload;
    version->operation_id = upload->operation_id;
    version->checksum = upload->checksum;
    version->begun = upload->begun;
    if (self->quirks->orders_by_create && last && last->begun > upload->begun)
        version->overtaken_by = last;
    for (size_t i = 0; i < request->part_count; i++)
        version->parts[version->part_count++] = parts[i];
    return describe(version);
}

static model_response complete_again(model *self, const model_upload *upload, bool allowed)
{
    if (self->quirks->repeated_complete == NK_OK)
        return describe(upload->tidied ? NULL : model_version_of(self, upload));
    return answer(allowed ? NK_MISSING : NK_CONDITION_FAILED);
}

static bool has_equal_parts(const model_version *version, const model_request *complete)
{
    bool equal = version && version->part_count == complete->part_count;
    for (size_t i = 0; equal && i < complete->part_count; i++)
        equal = nk_same(version->parts[i].etag, complete->part_etags[i]);
    return equal;
}

static model_response complete(model *self, model_upload *upload, const model_request *request)
{
    const model_version *current = model_current(self, request->name);
    if (upload->is_blocks) {
        nk_answer word = model_would_answer(self, upload, request);
        return word == NK_OK ? publish(self, upload, request) : answer(word);
    }
    if (self->confirms_equal_parts && upload->state != UPLOAD_OPEN &&
        has_equal_parts(current, request))
        return describe(current);
    if (upload->state == UPLOAD_PUBLISHED)
        return complete_again(self, upload, allows_object(self, request));
    if (upload->state == UPLOAD_ABORTED &&
        !(request->admitted && self->quirks->complete_outruns_abort))
        return answer(NK_MISSING);
    nk_answer word = model_would_answer(self, upload, request);
    if (word == NK_OK)
        return publish(self, upload, request);
    upload->spoiled |= word == NK_DEAD;
    if (word == NK_CONDITION_FAILED && self->quirks->false_condition_aborts)
        model_destroy(upload);
    return (model_response){word, NK_SETTLED, .reason = NK_REASON_INVALID_NAME};
}

/* It goes by the id alone. */
static model_response tidy(model_upload *upload)
{
    if (upload)
        upload->tidied |= upload->state == UPLOAD_PUBLISHED;
    return answer(NK_OK);
}

void model_admit(model *self, model_request *request)
{
    const model_upload *upload = model_find_upload(self, request->upload_id);
    request->admitted = upload && upload->state == UPLOAD_OPEN;
    request->expired =
        request->date && !self->takes_any_date && self->now - request->date > SIGNATURE_LIFE;
}

static model_response perform(model *self, const model_request *request)
{
    model_upload unknown = {.state = UPLOAD_ABORTED};
    model_upload *found = model_find_upload(self, request->upload_id);
    model_upload *upload = found && nk_same(found->name, request->name) ? found : &unknown;
    nk_capabilities can = model_capabilities(self->quirks);
    switch (request->verb) {
    case NK_READ:
        return read_record(self, request);
    case NK_SWAP:
        return swap_record(self, request);
    case NK_CREATE:
        return create(self, request);
    case NK_SEND_PART:
        return send_part(self, upload, request);
    case NK_LIST_PARTS:
        return can.resumes || request->part_count == 0 ? list_parts(self, upload) : unsupported;
    case NK_COMPLETE:
        return complete(self, upload, request);
    case NK_SPOIL:
        return can.spoils ? spoil(upload) : unsupported;
    case NK_ABORT:
        return can.cannot_abort ? unsupported : abort_upload(upload);
    case NK_HEAD:
        return head(self, request);
    case NK_FIND_VERSION:
        return find_version(self, upload);
    case NK_TIDY:
        return can.tidies ? tidy(found) : unsupported;
    case NK_PUT:
        return can.puts ? put(self, request) : unsupported;
    case NK_LIST_RECORDS:
        return list_folder(self, request);
    case NK_READ_RANGE:
        return read_range(self, request);
    case NK_SWEEP:
        return can.tidies ? answer(NK_OK) : unsupported;
    case NK_EXAMINE:
        return answer(NK_OK);
    }
    return unsupported;
}

model_response model_serve(model *self, const model_request *request)
{
    model_response response = request->expired ? answer(NK_EXPIRED) : perform(self, request);
    response.store_time = in_whole_seconds(self->now);
    response.may_have_dropped = self->quirks->is_unknown && request->verb == NK_COMPLETE &&
                                response.answer != NK_OK && !request->expired;
    return response;
}
