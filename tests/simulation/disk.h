/* A disk that fails. The linker puts it in front of the directory store's system calls. */
#pragma once

#include <stdbool.h>

/* A call can be of several kinds. */
enum {
    ANY_CALL = 1 << 0,
    OPENS = 1 << 1,
    READS = 1 << 2,
    WRITES = 1 << 3,
    SYNCS = 1 << 4,
    SYNCS_A_PART = 1 << 5,
    RENAMES = 1 << 6,
    PUBLISHES = 1 << 7,
    TAKES_ROOM = 1 << 8,
};

typedef struct disk_fault {
    const char *name;
    unsigned strikes; /* The kinds of call that are counted. */
    int error;
    unsigned lasts; /* The kinds that fail from then on. */
    /* The call that is struck has an effect. A read or a write does half, and returns that count.
     * A rename is done, and fails all the same. */
    bool partly;
} disk_fault;

/* Strikes the `nth` call from now, counting from 1. A sync that fails loses what it should keep. */
void disk_fail(const disk_fault *fault, long nth);
/* Stops that, and says whether it came. */
bool disk_recover(void);

/* How often an upload's data has been given an object's name. */
extern unsigned disk_publications;
