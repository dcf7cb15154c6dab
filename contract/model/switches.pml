/* What a run can vary. Give each to spin as -DNAME or -DNAME=VALUE. */

/* Who takes part */
#ifndef UPLOADERS
#define UPLOADERS 2 /* Calls of nk_upload with the one key: 1 or 2. */
#endif
#ifndef RECONCILERS
#define RECONCILERS 1 /* Each makes any number of calls, to reconcile, to fence or to reap. */
#endif
#ifndef SAME_CONTENT
#define SAME_CONTENT 0 /* The uploaders have equal sources. */
#endif
#ifndef OUTSIDE_ABORTS
#define OUTSIDE_ABORTS 1 /* Someone else, such as a lifecycle rule, may abort an upload. */
#endif
#ifndef RESUME
#define RESUME 0 /* Uploaders adopt each other's uploads, and repair replaced parts. */
#endif

#define CREATE    1
#define IF_MATCH  2
#define OVERWRITE 3
#ifndef CONDITION
#define CONDITION CREATE
#endif

/* Bounds */
#ifndef UPLOADS
#define UPLOADS 2 /* Multipart uploads ever created: at most 3. */
#endif
#ifndef DELAYED
#define DELAYED 1 /* Requests that are delayed at one time: 1 or 2. */
#endif
#ifndef FAULTY
#define FAULTY 1 /* With 0, every request is answered. */
#endif

/* The store */
#ifndef QUIRKS
#define QUIRKS 0 /* It may do what MinIO, SeaweedFS and R2 do: see store.pml. */
#endif
#ifndef NEW_ETAGS
#define NEW_ETAGS 0 /* Equal bytes get a new ETag each time, as under KMS encryption. */
#endif

/* The checks */
#ifndef ONLY
#define ONLY 0 /* The one property to check. 0 is all of them. */
#endif
#ifndef RETRY_CURES
#define RETRY_CURES RESUME /* P6 also demands that the matching source cures needs_source. */
#endif

/* -DBREAK=RULE drops one of these. README.md says what each means. */
mtype = {
    /* The protocol */
    MULTIPART, DECIDE_FIRST, SWAP_FIRST, ABORT_BEFORE_CLAIM, NONCE, KEEP_RECORD, LIST_FIRST,
    AWAIT_PART, CLAIM_FIRST, ANNOUNCE_FIRST, CLOSE_UNHELPED, CLOSE_ALL_REFUSED, CLOSE_LAST,
    FENCE_UNDECIDED, DEAD_DECIDE, DECIDING_IS_OPEN, OWN_DECIDE, COMPARE_SOURCE,
    /* Resume */
    KEEP_OPERATION, KEEP_EQUAL_PARTS, PROBE_ADOPTED, DEPOSED_NO_ABORT, OWN_ETAGS, RESEND_PART,
    REPAIR_EQUAL_PART, RECORD_NEW_ETAG,
    /* What is assumed of the network and the store */
    REFUSAL_IS_FINAL, COMPLETED_STAYS_GONE
}
#ifndef BREAK
#define BREAK 0
#endif
#define BROKEN(rule) (BREAK == rule)
#define KEPT(rule)   (BREAK != rule)
