/* Policies that deny a write unless it asks for some encryption or ACL.
 *
 * nk's own writes, under .nk/, go without those headers until the store denies one. That write is
 * then sent again with the caller's, and then with the encryption that a record was seen to have.
 * The headers that got through serve from then on. They are also kept in the metadata of what they
 * wrote, so a client that reads it, such as a reconcile, needs no options. */
#include "store/s3/request.h"

#include "store/private.h"

enum {
    ENCRYPTION,
    KMS_KEY,
    ACL,
};

static const struct {
    const char *header, *note;
} terms[NK_S3_TERM_COUNT] = {
    [ENCRYPTION] = {"x-amz-server-side-encryption", "x-amz-meta-nk-encryption"},
    [KMS_KEY] = {"x-amz-server-side-encryption-aws-kms-key-id", "x-amz-meta-nk-kms-key"},
    [ACL] = {"x-amz-acl", "x-amz-meta-nk-acl"},
};

/* Records are never shown to more people than the bucket's owner, whatever an object is. */
static bool suits_records(size_t term, const char *value)
{
    if (term != ACL)
        return nk_is_id(value);
    return nk_same(value, "private") || nk_same(value, "bucket-owner-read") ||
           nk_same(value, "bucket-owner-full-control");
}

static bool is_empty(const nk_s3_terms *set)
{
    return !set->values[ENCRYPTION] && !set->values[ACL];
}

static bool are_equal(const nk_s3_terms *a, const nk_s3_terms *b)
{
    for (size_t i = 0; i < NK_S3_TERM_COUNT; i++)
        if (a->values[i] != b->values[i] && !nk_same(a->values[i], b->values[i]))
            return false;
    return true;
}

/* False if memory ran out. */
static bool set_terms(nk_s3_terms *set, const char *const values[NK_S3_TERM_COUNT])
{
    bool copied = true;
    for (size_t i = 0; i < NK_S3_TERM_COUNT; i++) {
        const char *value = suits_records(i, values[i]) ? values[i] : NULL;
        if (!nk_same(set->values[i], value))
            copied &= nk_set_string(&set->values[i], value);
    }
    return copied;
}

void nk_s3_policy_clear(nk_s3_policy *policy)
{
    for (size_t i = 0; i < NK_S3_CHOICE_COUNT; i++)
        set_terms(&policy->choices[i], (const char *[NK_S3_TERM_COUNT]){0});
}

bool nk_s3_offer_terms(nk_s3_policy *policy, const char *attributes)
{
    char *lines = NULL;
    const char *values[NK_S3_TERM_COUNT] = {0};
    bool copied = nk_set_string(&lines, attributes);
    for (char *rest = lines; rest && *rest;) {
        const char *name = strsep(&rest, ":"), *value = strsep(&rest, "\n");
        for (size_t i = 0; i < NK_S3_TERM_COUNT; i++)
            if (nk_same(name, terms[i].header) && suits_records(i, value))
                values[i] = value;
    }
    if (values[ENCRYPTION] || values[ACL])
        copied = set_terms(&policy->choices[NK_S3_OFFERED], values);
    nk_free(lines);
    return copied;
}

static bool is_own_write(const nk_s3_request *request)
{
    const nk_call *call = request->http.call;
    return call->verb == NK_SWAP ||
           (call->verb == NK_CREATE && nk_starts_with(call->name, NK_PRIVATE_FOLDER "/"));
}

void nk_s3_add_terms(nk_s3_request *request)
{
    if (!is_own_write(request))
        return;
    nk_head *head = &request->http.head;
    const nk_s3_terms *set = &request->store->policy.choices[request->choice];
    bool has_customer_key = nk_head_find(head, NK_S3_CUSTOMER_HEADER "key");
    for (size_t i = 0; i < NK_S3_TERM_COUNT; i++) {
        nk_head_add_header(head, terms[i].note, set->values[i]);
        if (i == ACL || !has_customer_key)
            nk_head_add_header(head, terms[i].header, set->values[i]);
    }
}

static void learn_from_record(nk_s3_request *request)
{
    nk_s3_terms *choices = request->store->policy.choices;
    const char *noted[NK_S3_TERM_COUNT], *shown[NK_S3_TERM_COUNT];
    for (size_t i = 0; i < NK_S3_TERM_COUNT; i++) {
        noted[i] = nk_s3_header(request, terms[i].note);
        shown[i] = nk_s3_header(request, terms[i].header);
    }
    /* An old record knows less of today's policy than this client's own writes do. */
    if (is_empty(&choices[NK_S3_ACCEPTED]) && !request->store->policy.has_written)
        request->http.no_memory |= !set_terms(&choices[NK_S3_ACCEPTED], noted);
    if (shown[ENCRYPTION])
        request->http.no_memory |= !set_terms(&choices[NK_S3_SHOWN], shown);
}

void nk_s3_learn_terms(nk_s3_request *request)
{
    nk_s3_policy *policy = &request->store->policy;
    nk_answer answer = request->http.call->reply.answer;
    if (request->http.call->verb == NK_READ && answer == NK_OK)
        learn_from_record(request);
    if (!is_own_write(request) || (answer != NK_OK && answer != NK_CONDITION_FAILED))
        return;
    const char *sent[NK_S3_TERM_COUNT];
    for (size_t i = 0; i < NK_S3_TERM_COUNT; i++)
        sent[i] = nk_head_find(&request->http.head, terms[i].note);
    request->http.no_memory |= !set_terms(&policy->choices[NK_S3_ACCEPTED], sent);
    policy->has_written |= answer == NK_OK;
}

static bool repeats_earlier(const nk_s3_terms *choices, nk_s3_choice choice)
{
    for (nk_s3_choice earlier = 0; earlier < choice; earlier++)
        if (are_equal(&choices[earlier], &choices[choice]))
            return true;
    return false;
}

/* Whether another of this client's writes has found other terms since this one set out. */
static bool is_outdated(const nk_s3_request *request)
{
    const nk_s3_terms *accepted = &request->store->policy.choices[NK_S3_ACCEPTED];
    nk_s3_terms sent;
    for (size_t i = 0; i < NK_S3_TERM_COUNT; i++)
        sent.values[i] = (char *)nk_head_find(&request->http.head, terms[i].note);
    return !request->has_caught_up && !are_equal(&sent, accepted) && !is_empty(accepted) &&
           request->choice == NK_S3_ACCEPTED;
}

bool nk_s3_try_other_terms(nk_s3_request *request)
{
    const nk_s3_terms *choices = request->store->policy.choices;
    const nk_reply *reply = &request->http.call->reply;
    if (!is_own_write(request) || reply->answer != NK_REFUSED || reply->fate != NK_SETTLED)
        return false;
    /* Terms from a record that was copied from another store may mean nothing to this one. */
    bool may_be_foreign = request->choice == NK_S3_ACCEPTED && !is_empty(&choices[NK_S3_ACCEPTED]);
    if (!nk_same(request->said.code, "AccessDenied") && !may_be_foreign)
        return false;
    if (is_outdated(request))
        return request->has_caught_up = true;
    for (nk_s3_choice next = request->choice + 1; next < NK_S3_CHOICE_COUNT; next++) {
        if (!repeats_earlier(choices, next) && (next == NK_S3_BARE || !is_empty(&choices[next]))) {
            request->choice = next;
            return true;
        }
    }
    return false;
}

static bool may_use_kms(const nk_s3_request *request)
{
    for (size_t i = 0; i < NK_S3_CHOICE_COUNT; i++) {
        const char *encryption = request->store->policy.choices[i].values[ENCRYPTION];
        if (encryption && nk_starts_with(encryption, "aws:kms"))
            return true;
    }
    return strcasestr(request->said.message, "kms");
}

void nk_s3_explain_policy(const nk_s3_request *request, nk_text *cause)
{
    if (may_use_kms(request))
        nk_text_add(cause, "; under KMS it also needs kms:GenerateDataKey and kms:Decrypt");
    if (!is_own_write(request))
        return;
    nk_text_add(cause, "; where a policy demands encryption or an ACL, give that (--sse, --acl)");
    nk_text_addf(cause, "; where it demands %s, keep the records in a separate ledger (--ledger)",
                 request->condition.if_match ? "If-None-Match or anything else" : "anything else");
}
