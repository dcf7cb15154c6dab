#include "store/s3/correct.h"

#include "store/s3/classify.h"

/* Each says whether the next request will differ for it. */
typedef bool correction(nk_s3_request *request, const nk_job *job);

static bool is_denial(const nk_s3_request *request)
{
    return request->said.status == 400 || request->said.status == 403;
}

static bool correct_region(nk_s3_request *request, const nk_job *job)
{
    const nk_s3_complaint *said = &request->said;
    if (!nk_s3_names_other_region(request) || (said->status / 100 != 3 && said->status != 400))
        return false;
    request->no_memory |= !nk_s3_config_move(&request->store->config, said->region);
    nk_signer_clear(&request->store->signer);
    return true;
}

/* The Date is the evidence, since the reply to a HEAD has no code. */
static bool correct_clock(nk_s3_request *request, const nk_job *job)
{
    return is_denial(request) && nk_clock_correct(&request->store->clock, request->signed_by.clock,
                                                  job, &request->exchange);
}

/* Object Lock may be a bucket's default, of which only this refusal tells. */
static bool add_md5(nk_s3_request *request, const nk_job *job)
{
    const nk_s3_complaint *said = &request->said;
    if (request->md5[0] || !nk_s3_has_traits(request, NK_S3_WRITES_CONTENT) ||
        !(nk_same(said->code, "MissingContentMD5") || strstr(said->message, "Content-MD5")))
        return false;
    request->store->md5 = NK_MD5_DEMANDED;
    return true;
}

/* An object without SSE-C answers only to a request without a key. */
static bool withhold_customer_key(nk_s3_request *request, const nk_job *job)
{
    return nk_s3_shows_customer_key(request) && nk_s3_has_traits(request, NK_S3_READS_OBJECT) &&
           is_denial(request) && !request->said.blames_credentials;
}

static bool renew_credentials(nk_s3_request *request, const nk_job *job)
{
    bool may_have_expired = is_denial(request) && !request->said.code[0] &&
                            nk_sigv4_header(&request->head, "x-amz-security-token");
    return (request->said.blames_credentials || may_have_expired) &&
           nk_keyring_reject(&request->store->keyring, request->signed_by.edition);
}

/* SeaweedFS checks a body against neither its signed SHA-256 nor its CRC. */
static void learn_server(nk_s3_request *request)
{
    const char *server = nk_exchange_header(&request->exchange, "server");
    if (server && nk_starts_with(server, "SeaweedFS"))
        request->store->md5 = NK_MD5_DEMANDED;
    else if (request->store->md5 == NK_MD5_PRUDENT)
        request->store->md5 = NK_MD5_NEEDLESS;
}

bool nk_s3_correct(nk_s3_request *request, const nk_job *job)
{
    /* The surest evidence comes first. */
    static correction *const corrections[] = {correct_region, correct_clock, add_md5,
                                              withhold_customer_key, renew_credentials};
    const nk_reply *reply = &request->call->reply;
    if (reply->fate != NK_SETTLED)
        return false;
    learn_server(request);
    for (size_t i = 0; reply->answer == NK_REFUSED && i < NK_COUNT(corrections); i++) {
        /* Withholding the key is a guess, which any other correction takes back. */
        bool is_guess = corrections[i] == withhold_customer_key;
        if (!(request->corrections & 1U << i) && corrections[i](request, job)) {
            request->corrections |= is_guess ? 0 : 1U << i;
            request->withholds_customer_key = is_guess;
            return true;
        }
    }
    return false;
}
