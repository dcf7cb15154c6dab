/* Which step of the commit protocol a request to S3 or to Azure is. */
#pragma once

/* On Azure, how the id of the block ends that stands for an upload. */
#define WITNESS_SUFFIX "000000000000000000000000"

typedef enum step {
    STEP_OTHER,
    STEP_READ_RECORD,
    STEP_READ_MARKER,
    STEP_PROBE, /* Any write to a marker: the proof of conditions, or a pairing. */
    STEP_GUARD, /* Any request of the proof of conditions on Complete. */
    STEP_HEAD,
    STEP_CREATE,
    STEP_CLAIM,
    STEP_HEARTBEAT,
    STEP_PART,
    STEP_DECIDE,
    STEP_ANNOUNCE,
    STEP_COMPLETE,
    STEP_RECORD_COMMIT,
    STEP_GIVE_UP,
    STEP_CLOSE,
    STEP_ABORT,
    STEP_LIST_PARTS,
    STEP_LIST_VERSIONS,
    STEP_LIST_NAMES,
    STEP_READ_CHUNK, /* Of a set's journal, as is the next. */
    STEP_WRITE_CHUNK,
    STEP_ADVANCE, /* Any swap of a set that is open, but the last. */
    STEP_COUNT,
} step;

/* A heartbeat looks like a claim. Only what went before tells them apart. */
step step_of(const char *method, const char *target, const char *body);
const char *step_name(step step);
