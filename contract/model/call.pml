/* One call, as sdk/protocol/ makes it. A step is one request and all that the call does before
 * its next. A crash needs no step: it is a call that is never scheduled again. */

#define my   calls[me]
#define SEEN calls[me].seen

#define IS_UPLOADER (calm -> calm == RETRY : me <= UPLOADERS)
#define SOURCE      my.source

/* entry.c */

#define IS_UNDECIDED (SEEN.state == ABSENT || SEEN.state == STAGING || SEEN.state == ABORTED)
#define IS_PUBLISHED (SEEN.state == COMMITTED || SEEN.state == COMMITTING && my.evidence)

inline read_record() {
    my.in_doubt = my.in_doubt && !my.stale;
    my.stale = 0;
    copy_record(SEEN, record)
}

/* staging.c */

#define IS_NAMED     (SEEN.upload == my.upload)
#define HOLDS_CLAIM  (IS_NAMED && SEEN.state == STAGING && SEEN.owner == me)
#define MUST_GIVE_UP (IS_NAMED -> HOLDS_CLAIM : my.in_doubt)
#define MAY_ABORT \
    (!IS_NAMED || SEEN.state == ABORTED || SEEN.state == CLOSED || \
     BROKEN(DEPOSED_NO_ABORT) && SEEN.state == STAGING)

/* verdict.c */

#define DECIDED      (SEEN.digest && (SEEN.owner == me || BROKEN(OWN_DECIDE)))
#define SAME_AS_SEEN (SEEN.digest == SOURCE || BROKEN(COMPARE_SOURCE))
#define OUTCOME_IS_OPEN \
    (my.step == DECIDE && KEPT(DECIDING_IS_OPEN) || my.decide_unanswered && my.in_doubt || \
     SEEN.state == COMMITTING || SEEN.state == COMMITTED)

/* The source counts as compared at once, which only makes the verdict claim more. */
inline give_verdict() {
    if
    :: !IS_UPLOADER -> check(P2, !IS_PUBLISHED || IS_TRUE_RECEIPT(SEEN.digest))
    :: IS_UPLOADER && IS_PUBLISHED && (DECIDED || SAME_AS_SEEN) ->
        check(P2, IS_TRUE_RECEIPT(SOURCE))
    :: IS_UPLOADER && !IS_PUBLISHED && SEEN.state != CLOSED && OUTCOME_IS_OPEN
    :: else ->
        printf("    call %d: has published nothing and never will\n", me);
        denied = denied | 1 << me
    fi
}

/* record.c: the change that each step makes */

#define NEXT request.next

inline draft() {
    request.verb = SWAP;
    request.stale = my.stale;
    copy_record(request.over, SEEN);
    copy_record(NEXT, SEEN);
    if
    :: my.step == CLAIM ->
        NEXT.state = STAGING; NEXT.upload = my.upload; NEXT.operation = my.upload; NEXT.owner = me
    :: my.step == ADOPT ->
        NEXT.owner = me;
        NEXT.operation = (KEPT(KEEP_OPERATION) -> SEEN.operation : 3)
    :: my.step == STAGE -> NEXT.etag = (RESUME -> my.etag : 0)
    :: my.step == DECIDE ->
        check(P6, !my.doomed);
        NEXT.state = COMMITTING; NEXT.digest = SOURCE; NEXT.etag = my.etag
    :: my.step == EVICT || my.step == GIVE_UP ->
        /* Nobody reads the owner or the operation id of an aborted record. */
        copy_record(NEXT, no_record);
        NEXT.state = ABORTED;
        NEXT.upload = (my.step == GIVE_UP -> my.upload : SEEN.upload)
    :: my.step == ANNOUNCE -> NEXT.helped = 1
    :: my.step == REPAIR -> NEXT.helped = 1; NEXT.etag = my.etag
    :: my.step == COMMIT -> NEXT.state = COMMITTED; NEXT.etag = 0
    :: my.step == CLOSE || my.step == FENCE -> NEXT.state = CLOSED; NEXT.etag = 0
    fi
}

/* Any 412 leads to a read. A swap with an `applies` test stays at its step, where go_on asks
 * that test again. One that met silence stays too, and is sent again. */
inline swap_answered() {
    if
    :: answer == SILENCE ->
        my.in_doubt = 1;
        my.step = (my.step == CLOSE && BROKEN(CLOSE_LAST) -> COMPLETE : my.step)
    :: else ->
        my.stale = 1;
        read_record();
        if
        :: my.step == EVICT -> my.step = FOLLOW
        :: my.step == CLAIM || my.step == ADOPT -> my.step = STAGE
        :: my.step == REPAIR -> my.step = FINISHED
        :: my.step == CLOSE -> my.step = (SEEN.state == CLOSED -> ABORT_NAMED : LAST_READ)
        :: else
        fi
    fi
}

/* upload.c and reconcile.c: follow_record. Leases are always over, since safety may not rest on
 * them. Waiting for a rival is an eviction that is refused. */

#define MAY_FENCE (IS_UNDECIDED || SEEN.state == COMMITTING && BROKEN(FENCE_UNDECIDED))

/* resume.c: the checkpoint has to agree with the store's listing and with the source. Where it
 * lacks the one part here, it stands for a checkpoint of other parts. */
#define LISTING_AGREES \
    (uploads[SEEN.upload].open && (!SEEN.etag || uploads[SEEN.upload].etag == SEEN.etag))
#define SOURCE_AGREES (!SEEN.etag || CONTENT(SEEN.etag) == SOURCE)
#define MAY_ADOPT \
    (RESUME && (LISTING_AGREES || BROKEN(PROBE_ADOPTED)) && \
     (SOURCE_AGREES || BROKEN(KEEP_EQUAL_PARTS)))

inline follow_record() {
    if
    :: SEEN.state == COMMITTING -> my.step = FIRST_HEAD
    :: SEEN.state == COMMITTED -> my.step = END
    :: SEEN.state == CLOSED -> my.step = (!IS_UPLOADER && SEEN.upload -> ABORT_NAMED : END)
    :: SEEN.state == STAGING -> my.step = EVICT /* A rival, or the reaper. */
    :: IS_UPLOADER && SEEN.state == STAGING && MAY_ADOPT ->
        my.step = ADOPT; my.upload = SEEN.upload; my.etag = SEEN.etag;
        my.doomed = !uploads[my.upload].open
    :: IS_UPLOADER && SEEN.state == ABSENT -> my.step = CLAIM
    :: IS_UPLOADER && SEEN.state == ABORTED ->
        my.step = (KEPT(ABORT_BEFORE_CLAIM) -> ABORT_PREDECESSOR : CLAIM)
    :: !IS_UPLOADER && SEEN.state == ABORTED -> my.step = ABORT_NAMED /* The reaper. */
    :: !IS_UPLOADER && MAY_FENCE -> my.step = FENCE
    fi
}

/* finish.c */

#define IS_OURS (destination == SEEN.operation)
#define MAY_CLOSE \
    (my.as_owner && (!my.completion_in_doubt || BROKEN(CLOSE_ALL_REFUSED)) && \
     (!SEEN.helped || BROKEN(CLOSE_UNHELPED)))
#define MAY_REPAIR \
    (RESUME && KEPT(RESEND_PART) && IS_UPLOADER && \
     (SEEN.digest == SOURCE || BROKEN(REPAIR_EQUAL_PART)))

inline accept_evidence() {
    clear_finishing(my);
    my.evidence = 1;
    my.step = COMMIT
}

inline complete_answered() {
    if
    :: answer == STARTED -> my.step = AWAIT_COMPLETE
    :: answer == OK -> accept_evidence()
    :: else ->
        my.completion_in_doubt = my.as_owner && (my.completion_in_doubt || answer == SILENCE);
        my.bad_part = answer == BAD_PART;
        my.step = LIST
    fi
}

inline judge_head() {
    if
    :: IS_OURS -> accept_evidence()
    :: !IS_OURS && !my.listed -> check(P6, EVIDENCE_DESTROYED); my.step = LAST_READ
    /* The bucket may keep versions. */
    :: !IS_OURS && !my.listed && published_upload == SEEN.operation -> accept_evidence()
    :: !IS_OURS && my.listed && !CONDITION_HOLDS -> my.step = (MAY_CLOSE -> CLOSE : LAST_READ)
    :: else -> my.step = (my.bad_part -> LAST_READ : COMPLETE)
    fi;
    my.bad_part = my.bad_part && my.listed && CONDITION_HOLDS && MAY_REPAIR;
    my.listed = 0
}

/* Takes the call to its next request. */
inline go_on() {
    do
    :: my.step == STAGE && !HOLDS_CLAIM -> my.step = GIVE_UP
    :: my.step == DECIDE && !HOLDS_CLAIM ->
        if
        :: DECIDED -> my.upload = 0; my.etag = 0; my.as_owner = 1; my.step = COMPLETE
        :: else -> my.step = GIVE_UP
        fi
    :: my.step == GIVE_UP && (my.etag || my.doomed) -> my.etag = 0; my.doomed = 0
    :: my.step == GIVE_UP && !MUST_GIVE_UP -> my.step = (MAY_ABORT -> ABORT_OWN : CLEANED_UP)
    :: my.step == CLEANED_UP -> my.upload = 0; my.step = (my.stopped -> END : FOLLOW)
    :: my.step == ANNOUNCE && (SEEN.state != COMMITTING || SEEN.helped || BROKEN(ANNOUNCE_FIRST)) ->
        my.step = COMPLETE
    :: my.step == REPAIR && BROKEN(RECORD_NEW_ETAG) -> my.step = FINISHED
    :: (my.step == COMPLETE || my.step == COMMIT) && SEEN.state != COMMITTING -> my.step = FINISHED
    :: my.step == FINISHED -> clear_finishing(my); my.step = FOLLOW
    :: my.step == FENCE && !MAY_FENCE -> my.step = FOLLOW
    :: else -> break
    od
}

inline end_call() {
    give_verdict();
    check(P6, !calm || IS_SETTLED_OR_EXCUSED);
    clear_call(my);
    my.step = (IS_UPLOADER || calm -> 0 : READ)
}

/* A cancellation, a deadline or an error, at any point. A staging is then cleaned up. */
inline stop() {
    printf("call %d: stops at %e\n", me, my.step);
    my.decide_unanswered = my.step == DECIDE && my.in_doubt && (KEPT(DEAD_DECIDE) || my.stale);
    my.stopped = 1;
    if
    :: !my.upload -> my.step = END
    :: my.upload && my.step != ABORT_OWN -> my.step = GIVE_UP
    :: else
    fi
}

inline ask(what, which, part) {
    request.verb = what;
    request.upload = which;
    request.etag = part
}

#define IS_SWAP(step) \
    (step == EVICT || step == CLAIM && my.upload || step == ADOPT || step == STAGE || \
     step == DECIDE || step == GIVE_UP || step == ANNOUNCE || step == REPAIR || step == COMMIT || \
     step == CLOSE || step == FENCE)

/* The steps that write. */
inline choose_request() {
    if
    :: d_step { IS_SWAP(my.step) -> draft() }
    /* An upload that is created for a claim on a stale record stays empty and unnamed, so the
     * bound on uploads is not spent on it. */
    :: d_step {
        my.step == CLAIM && !my.upload && !my.stale && created < UPLOADS ->
        created++; my.upload = created; uploads[created].open = 1;
        draft()
       }
    :: d_step {
        my.step == STAGE && !my.etag || my.step == CLAIM && my.upload && BROKEN(CLAIM_FIRST) ->
        ask(PUT_PART, my.upload, SOURCE)
       }
    :: d_step { my.step == RESEND -> ask(PUT_PART, SEEN.upload, SOURCE) }
    :: d_step {
        my.step == ABORT_PREDECESSOR || my.step == ABORT_NAMED ->
        ask(ABORT, SEEN.upload, 0)
       }
    :: d_step { my.step == ABORT_OWN -> ask(ABORT, my.upload, 0) }
    :: d_step { my.step == COMPLETE -> ask(START_COMPLETE, SEEN.upload, SEEN.etag) }
    :: d_step { my.step == AWAIT_COMPLETE -> ask(END_COMPLETE, SEEN.upload, SEEN.etag) }
    fi
}

inline take_answer() {
    if
    :: request.verb == SWAP -> swap_answered()
    :: request.verb == START_COMPLETE || request.verb == END_COMPLETE -> complete_answered()
    :: request.verb == PUT_PART && answer == OK ->
        my.etag = request.etag;
        my.doomed = 0;
        my.step = (my.step == RESEND -> REPAIR : my.step)
    :: request.verb == PUT_PART && answer == REFUSED ->
        my.step = (my.step == RESEND -> FINISHED : GIVE_UP)
    :: request.verb == ABORT && answer == OK ->
        if
        :: my.step == ABORT_PREDECESSOR -> my.step = CLAIM
        :: my.step == ABORT_OWN -> my.step = CLEANED_UP
        :: my.step == ABORT_NAMED -> my.step = END
        fi
    :: else
    fi
}

/* The steps that read. One with no answer changes nothing; a late answer is an early read. */
inline choose_read() {
    if
    :: my.step == CLAIM && !my.upload && my.stale -> my.step = READ
    :: my.step == STAGE && my.etag -> meddle(); my.step = (CONDITION_HOLDS -> DECIDE : GIVE_UP)
    :: my.step == FIRST_HEAD ->
        meddle();
        if
        :: d_step { IS_OURS -> accept_evidence() }
        :: else -> my.step = ANNOUNCE
        fi
    :: d_step { my.step == LIST -> my.listed = IS_LISTED(SEEN.upload); my.step = HEAD }
    :: my.step == HEAD -> meddle(); judge_head()
    :: d_step {
        my.step == LAST_READ ->
        read_record();
        my.step = (SEEN.state != COMMITTING -> FINISHED : (my.bad_part -> LIST_ETAGS : END));
        clear_finishing(my)
       }
    /* repair.c */
    :: d_step {
        my.step == LIST_ETAGS ->
        if
        :: !IS_LISTED(SEEN.upload) -> my.step = FINISHED
        :: uploads[SEEN.upload].etag == SEEN.etag -> my.etag = SEEN.etag; my.step = REPAIR
        :: else -> my.step = RESEND
        fi
       }
    fi
}

/* Steps that exist only where a rule is broken. */
inline choose_mistake() {
    if
    :: d_step {
        BROKEN(DECIDE_FIRST) && my.step == DECIDE && IS_LISTED(my.upload) && HAS_ROOM ->
        ask(END_COMPLETE, my.upload, my.etag); delay()
       }
    :: d_step { BROKEN(SWAP_FIRST) && my.step == GIVE_UP -> abort_upload(my.upload) }
    /* While the upload was listed, HEAD would have said no. The listing comes now. */
    :: BROKEN(LIST_FIRST) && my.step == HEAD && !IS_LISTED(SEEN.upload) && my.listed ->
        check(P6, EVIDENCE_DESTROYED)
    :: d_step {
        BROKEN(AWAIT_PART) && my.step == STAGE && HAS_ROOM ->
        ask(PUT_PART, my.upload, SOURCE); delay(); stop()
       }
    :: BROKEN(OWN_ETAGS) && my.step == STAGE && my.etag && IS_LISTED(my.upload) ->
        my.etag = uploads[my.upload].etag
    fi
}

/* Following an undecided record leads to a swap, and a swap on a record that has moved on is no
 * more than a read. So a call does not rest between the two: it reads and acts in one step. */
#define WOULD_READ_AGAIN \
    (my.step == EVICT || my.step == FENCE || my.step == READ || my.step == FOLLOW && IS_UNDECIDED)

inline rest() {
    if
    :: WOULD_READ_AGAIN -> clear_call(my); my.step = READ
    :: else
    fi
}

proctype Caller(byte me) {
end:
    do
    :: atomic {
        my.step ->
        if
        :: d_step { my.step == READ -> read_record(); my.step = FOLLOW }
           follow_record()
        :: else
        fi;
        printf("call %d: %e\n", me, my.step);
        if
        :: choose_request(); send(); d_step { take_answer() }
        :: choose_read()
        :: choose_mistake()
        :: d_step { !calm && !my.stopped -> stop() }
        /* The decide is shielded: a cancellation gets its verdict, and the work goes on. */
        :: d_step { my.step == DECIDE -> give_verdict() }
        :: my.step == FIRST_HEAD && !calm /* Time may pass between the read and the HEAD. */
        :: else
        fi;
        d_step { go_on(); rest() }
        if
        :: my.step == FOLLOW -> follow_record()
        :: else
        fi;
        d_step {
            calm_steps = (calm -> calm_steps + 1 : 0);
            /* The verdict is given at once, or at any later point of the cleanup. */
            if
            :: my.step == END -> end_call()
            :: my.step != END && my.stopped -> give_verdict()
            :: else
            fi;
            end_step()
        }
       }
    od
}
