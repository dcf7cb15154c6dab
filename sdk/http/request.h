/* One request to a store: signed, sent and classified, and sent again if the store refused it for a
 * fault that can be corrected. So it takes effect at most once. */
#pragma once

#include "http/crc64.h"
#include "http/headers.h"
#include "http/keyring.h"
#include "http/syntax.h"
#include "http/xml.h"

typedef struct nk_http_request nk_http_request;

/* What differs between kinds of store. */
typedef struct nk_http_dialect {
    /* Fills in `head`, and the exchange's route and any text. Unless this fails, the request is in
     * doubt until it is classified. */
    nk_error *(*sign)(nk_http_request *request, time_t now);
    /* Gives the call its answer, and its fate, which without a reply is the exchange's `delivery`.
     * Takes `failure`, which says why there is no reply to go by. That is NULL if there is one, or
     * if the job is failing. */
    void (*classify)(nk_http_request *request, nk_error *failure);
    /* Whether to send it again: only after a definite refusal, and a bounded number of times. */
    bool (*correct)(nk_http_request *request, const nk_job *job);
    const char *request_id_header, *version_header;
    const char *operation_header, *stamp_header; /* The metadata that nk keeps with an object. */
} nk_http_dialect;

/* What all requests to one store share. */
typedef struct nk_http_service {
    const nk_http_dialect *dialect;
    const nk_text *label;  /* For messages. */
    const nk_text *origin; /* "scheme://host". A correction may change it. */
    nk_keyring keyring;
    /* The last Date header, and what it says. Parsing one is slow, and most are like the last. */
    char date_text[sizeof "Thu, 01 Jan 1970 00:00:00 GMT"];
    time_t date;
} nk_http_service;

struct nk_http_request {
    nk_http_service *service;
    struct nk_call *call;
    const char *doing; /* For messages: "cannot <doing> <label>/<name>". */
    bool reads_object; /* The body of a success is an object's content, and not XML. */
    bool reads_record; /* That object is a record, so one that is too large is damaged. */
    bool reads_text;   /* The body of a success may be too large for a tree of XML. */
    nk_span span;      /* The body, if it has bytes. */
    bool wants_md5, wants_crc64;

    /* Of the span. They are computed before signing, unless `hashed` says that they are there. */
    bool hashed;
    nk_digest digest;
    char md5[NK_MD5_BASE64_SIZE], crc64[NK_CRC64_BASE64_SIZE];

    /* Of the last sending. */
    nk_clock signed_by_clock;
    unsigned signed_by_edition;
    time_t signed_at;
    nk_head head;
    nk_text body;
    nk_exchange exchange;
    time_t date;         /* The reply's Date, or -1. */
    bool clock_is_right; /* By that. */
    nk_xml *document;    /* The reply's body, if that is XML. */

    /* From classifying. */
    bool lacks_size;
    bool body_mismatched; /* The store says that the body does not have its digest. */
    bool no_memory;
};

/* The first step of a job whose state is the request. It fails as a store's job does. */
nk_step nk_http_send;
/* Frees what the last sending left. It is an nk_drop. */
void nk_http_request_clear(void *request);

/* An error that says what the request was for. */
nk_error *nk_http_error(const nk_http_request *request, nk_reason reason, const char *cause);
/* Whether the reply is a gateway's page, going by its headers, which is all that a HEAD gets. */
bool nk_http_is_web_page(const nk_http_request *request);
