#include "support/step.h"

#include "support/scope.h"

#include <jansson.h>
#include <string.h>

static step step_of_swap(const char *body)
{
    json_t *record = json_loads(body, 0, NULL);
    const char *state = json_string_value(json_object_get(record, "state"));
    bool helped = json_is_true(json_object_get(record, "helped"));
    bool is_open = json_is_true(json_object_get(json_object_get(record, "set"), "open"));
    step result = equal(state, "staging")                 ? STEP_CLAIM
                  : equal(state, "committing") && is_open ? STEP_ADVANCE
                  : equal(state, "committing")            ? (helped ? STEP_ANNOUNCE : STEP_DECIDE)
                  : equal(state, "committed")             ? STEP_RECORD_COMMIT
                  : equal(state, "aborted")               ? STEP_GIVE_UP
                  : equal(state, "closed")                ? STEP_CLOSE
                                                          : STEP_OTHER;
    json_decref(record);
    return result;
}

step step_of(const char *method, const char *target, const char *body)
{
    if (strstr(target, "/.nk/format"))
        return equal(method, "PUT") ? STEP_PROBE : STEP_READ_MARKER;
    if (strstr(target, "/.nk/probe"))
        return STEP_GUARD;
    if (strstr(target, "/.nk/keys/"))
        return equal(method, "PUT") ? step_of_swap(body) : STEP_READ_RECORD;
    if (strstr(target, "/.nk/sets/"))
        return equal(method, "PUT") ? STEP_WRITE_CHUNK : STEP_READ_CHUNK;
    if (strstr(target, "comp=blocklist") && equal(method, "PUT"))
        return STEP_COMPLETE;
    if (strstr(target, "comp=blocklist"))
        return strstr(target, "=uncommitted") ? STEP_LIST_PARTS : STEP_LIST_VERSIONS;
    if (strstr(target, "comp=block"))
        return strstr(target, WITNESS_SUFFIX) ? STEP_CREATE : STEP_PART;
    if (strstr(target, "%2Cversions"))
        return STEP_LIST_VERSIONS;
    if ((strstr(target, "list-type=") || strstr(target, "comp=list")) && !strstr(target, ".nk"))
        return STEP_LIST_NAMES;
    if (strstr(target, "uploadId="))
        return equal(method, "PUT")      ? STEP_PART
               : equal(method, "POST")   ? STEP_COMPLETE
               : equal(method, "DELETE") ? STEP_ABORT
                                         : STEP_LIST_PARTS;
    if (equal(method, "POST"))
        return STEP_CREATE;
    if (equal(method, "HEAD"))
        return STEP_HEAD;
    return strstr(target, "?versions") || strstr(target, "&versions") ? STEP_LIST_VERSIONS
                                                                      : STEP_OTHER;
}

const char *step_name(step step)
{
    static const char *const names[] = {
        [STEP_OTHER] = "other",
        [STEP_READ_RECORD] = "read record",
        [STEP_READ_MARKER] = "read marker",
        [STEP_PROBE] = "probe",
        [STEP_GUARD] = "guard",
        [STEP_HEAD] = "head",
        [STEP_CREATE] = "create",
        [STEP_CLAIM] = "claim",
        [STEP_HEARTBEAT] = "heartbeat",
        [STEP_PART] = "part",
        [STEP_DECIDE] = "decide",
        [STEP_ANNOUNCE] = "announce",
        [STEP_COMPLETE] = "complete",
        [STEP_RECORD_COMMIT] = "record commit",
        [STEP_GIVE_UP] = "give up",
        [STEP_CLOSE] = "close",
        [STEP_ABORT] = "abort",
        [STEP_LIST_PARTS] = "list parts",
        [STEP_LIST_VERSIONS] = "list versions",
        [STEP_LIST_NAMES] = "list names",
        [STEP_READ_CHUNK] = "read chunk",
        [STEP_WRITE_CHUNK] = "write chunk",
        [STEP_ADVANCE] = "advance",
    };
    return names[step];
}
