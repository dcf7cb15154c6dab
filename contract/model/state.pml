/* The state: one key, one destination name, and uploads of one part. Zero means "none". */

#define CALLS (UPLOADERS + RECONCILERS)

/* A part's ETag is its content, 1 or 2. Under NEW_ETAGS, storing a part adds OUTDATED to every
 * copy of its earlier ETags, which then match nothing. */
#define OUTDATED      4
#define CONTENT(etag) ((etag) % OUTDATED)

#define ABSENT 0
mtype = { STAGING, ABORTED, COMMITTING, COMMITTED, CLOSED }

typedef Record {
    mtype state;
    unsigned upload : 2;
    unsigned operation : 2; /* Upload n is created with operation id n. */
    unsigned owner : 3;
    unsigned digest : 2; /* From the decide on. */
    unsigned etag : 3;   /* The part as a heartbeat lists it, or as it was decided. */
    bit helped
}

typedef Upload {
    bit open;
    unsigned etag : 3;
    bit aborted; /* History: the store has carried out an Abort. */
    bit spoiled  /* History: the last one was not the protocol's. */
}

mtype = { SWAP, PUT_PART, ABORT, START_COMPLETE, END_COMPLETE } /* Verbs */
mtype = { OK, REFUSED, BAD_PART, STARTED, SILENCE }             /* Answers */

typedef Request {
    mtype verb;
    unsigned upload : 2;
    unsigned etag : 3;
    bit stale;         /* The ETag in a swap's condition is not the record's. */
    Record over;
    Record next
}

/* What a call does next. */
mtype = {
    /* Steps that read */
    READ, FIRST_HEAD, LIST, HEAD, LAST_READ, LIST_ETAGS,
    /* Steps that swap the record. STAGE also sends the part and checks the condition. */
    EVICT, CLAIM, ADOPT, STAGE, DECIDE, GIVE_UP, ANNOUNCE, REPAIR, COMMIT, CLOSE, FENCE,
    /* Other writes */
    ABORT_PREDECESSOR, ABORT_OWN, ABORT_NAMED, COMPLETE, AWAIT_COMPLETE, RESEND,
    /* Steps with no request */
    FOLLOW, CLEANED_UP, FINISHED, END
}

/* The names are those of nk_entry, nk_uploader and finish.c. */
typedef Call {
    mtype step;
    unsigned source : 2; /* Its content. */
    Record seen;
    bit stale; /* The ETag of `seen` is not the record's. A call learns this only by asking. */
    bit in_doubt;
    bit evidence;

    unsigned upload : 2;
    unsigned etag : 3; /* Of its acknowledged part. */
    bit decide_unanswered;

    bit as_owner;
    bit completion_in_doubt;
    bit bad_part;
    bit listed;

    bit stopped; /* Only its cleanup is left. */
    bit doomed   /* History: it adopted an upload that was already gone. */
}

/* The destination holds nothing, an operation id, or one of these. */
#define MATCHING 4 /* An object with the ETag that If-Match names. */
#define FOREIGN  5

Record record;
Upload uploads[UPLOADS + 1];
byte created;
byte destination;
Request delayed[DELAYED];
Call calls[CALLS + 1];

/* History, for the properties. */
unsigned publications : 2;
unsigned published_upload : 2;
unsigned published_content : 2;
unsigned decider : 3;
byte denied; /* Bit n: call n has said that it has published nothing and never will. */
bit was_closed;

/* Set once faults have stopped, to the kind of the one call that then runs alone. */
mtype = { RECONCILE, RETRY }
mtype calm;
byte calm_steps;

/* Used within one step, and zero between steps. */
Request request;
mtype answer;
byte i;

/* Never written: the source of zeroes. */
Request no_request;
#define no_record no_request.next

#define EQUAL(a, b) \
    (a.state == b.state && a.upload == b.upload && a.operation == b.operation && \
     a.owner == b.owner && a.digest == b.digest && a.etag == b.etag && a.helped == b.helped)

inline copy_record(to, from) {
    to.state = from.state; to.upload = from.upload; to.operation = from.operation;
    to.owner = from.owner; to.digest = from.digest; to.etag = from.etag; to.helped = from.helped
}

inline copy_request(to, from) {
    to.verb = from.verb; to.upload = from.upload; to.etag = from.etag; to.stale = from.stale;
    copy_record(to.over, from.over);
    copy_record(to.next, from.next)
}

inline clear_finishing(call) {
    call.as_owner = 0; call.completion_in_doubt = 0; call.bad_part = 0; call.listed = 0;
    call.etag = 0
}

inline clear_call(call) {
    call.step = 0; call.stale = 0; call.in_doubt = 0; call.evidence = 0; call.upload = 0;
    call.decide_unanswered = 0; call.stopped = 0; call.doomed = 0;
    copy_record(call.seen, no_record);
    clear_finishing(call)
}
