/* P1 to P6. Those about a state are checked in every state, and the rest where a call speaks. */

mtype = { P1, P2, P3, P4, P5, P6, NO_LITTER }
mtype failed_property;

#define FAILS(property, truth) ((ONLY == 0 || ONLY == property) && !(truth))

inline fail(property) {
    printf("%e does not hold\n", property);
    failed_property = property;
    assert(!failed_property)
}

inline check(property, truth) {
    if
    :: FAILS(property, truth) -> fail(property)
    :: else
    fi
}

#define IS_TRUE_RECEIPT(content) (publications && published_content == content)

#define EACH_UPLOAD(truth) (truth(1) && (UPLOADS < 2 || truth(2)) && (UPLOADS < 3 || truth(3)))
#define IS_REACHABLE(u)    (!uploads[u].etag || uploads[u].aborted || record.upload == u)
#define IS_NO_LITTER(u)    (!uploads[u].etag || !uploads[u].aborted)

/* The three excuses of P6: indeterminate, conflict and needs_source. */
#define EVIDENCE_DESTROYED \
    (uploads[record.upload].spoiled || publications && destination != published_upload)
#define IN_CONFLICT (IS_LISTED(record.upload) && !CONDITION_HOLDS)
#define PART_REPLACED \
    ((RESUME || NEW_ETAGS) && IS_LISTED(record.upload) && \
     uploads[record.upload].etag != record.etag)

/* What must be true when the call that runs alone has ended, and how soon that must be. */
#define IS_SETTLED_OR_EXCUSED \
    (record.state == COMMITTED || EVIDENCE_DESTROYED || IN_CONFLICT || \
     calm == RECONCILE && PART_REPLACED)
#define MAX_CALM_STEPS 20

#define ALWAYS(property, truth) :: d_step { FAILS(property, truth) -> fail(property) }

proctype Monitor() {
end:
    do
    ALWAYS(P1, publications <= 1)
    ALWAYS(P2, record.state != COMMITTED || IS_TRUE_RECEIPT(record.digest))
    ALWAYS(P3, !publications || !(denied >> decider & 1))
    ALWAYS(P4, !was_closed || record.state == CLOSED && !publications)
    ALWAYS(P5, EACH_UPLOAD(IS_REACHABLE))
    ALWAYS(P6, calm_steps <= MAX_CALM_STEPS)
    ALWAYS(NO_LITTER, FAULTY || EACH_UPLOAD(IS_NO_LITTER))
    od
}
