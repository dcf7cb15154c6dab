/* One run: a store, the processes that use it, and what they have been told. */
#pragma once

#include "base/memory.h"
#include "runtime/sim.h"
#include "simulation/model.h"

#include <stdio.h>

enum {
    KEY_COUNT = 2,
    NAME_COUNT = 2,
    MEMBER_COUNT = 4,
};

#define LONGEST_LEASE HOUR
/* nk assumes that a request has ended by then. */
#define LONGEST_SERVICE (43 * MINUTE)
#define PROBE_NAME "probe"

/* The name of an object also serves as the prefix of a set. The members' are sorted. */
extern const char *const key_names[KEY_COUNT], *const object_names[NAME_COUNT];
extern const char *const member_names[MEMBER_COUNT];
/* Under each prefix: the names of the members, and then these two. */
enum {
    GATE = MEMBER_COUNT,
    MANIFEST,
    PATH_COUNT,
};
extern const char *const set_paths[NAME_COUNT][PATH_COUNT];

typedef enum network_fault {
    DELIVER,
    DELAY_REQUEST,
    DELAY_SERVICE, /* Between the store's admitting the request and its effect. */
    DELAY_REPLY,
    REFUSE_CONNECTION,
    LOSE_REQUEST,
    LOSE_REPLY,
    ARRIVE_LATE, /* After the client has given up. */
    FINISH_LATE, /* The same, but it was admitted in time. */
    REPEAT,      /* The client hears the second answer. */
    ECHO,        /* A request that succeeded arrives again, much later. */
    THROTTLE,
    DENY,
    FAULT_COUNT,
    /* These never time out, so they are for scripts alone. */
    WITHHOLD_REQUEST,
    WITHHOLD_REPLY,
} network_fault;

typedef struct world world;
typedef network_fault fault_script(world *self, const model_request *request);

typedef struct weather {
    nk_millis latency, long_delay;
    nk_millis stall; /* If set, a Complete may be held up and a process paused for so long. */
    unsigned fault_percent;
    unsigned faults;            /* A bit for each kind that can occur. */
    unsigned meddling_percent;  /* How often an outsider acts between two requests. */
    unsigned consuming_percent; /* How often a set is deleted once its manifest is there. */
    fault_script *script;       /* Chooses the faults in place of chance. */
} weather;

/* A key's record, as an observer reads it. */
typedef struct key_facts {
    const model_record *record;
    nk_state state; /* Forgetting leaves this and the upload as they were. */
    const char *text;
    const char *body, *set;     /* The text without its field "set", and that field or NULL. */
    const model_upload *upload; /* For a set, its gate. */
    nk_millis written_at;
    bool kept, forgotten, said_closed, published_before_retiring;
    bool lost_evidence; /* Of this commit or an earlier one. */

    /* While it is kept or committing. */
    model_request complete; /* As decided. */
    bool retiring, replaces_nothing;
    bool has_ticket, has_undated_ticket;
    bool blocked;         /* That Complete would fail, or must not be sent. */
    nk_millis blocked_at; /* When that was last so, or -1. */

    /* For a set. */
    bool is_open;
    bool was_blocked, was_partial;

    /* If it was still committing when the faults stopped. */
    const char *needed; /* What it took to end that. */
    const char *end;
} key_facts;

typedef struct upload_facts {
    const key_facts *key;        /* Whose record has named it. */
    char owner[NK_ID_SIZE];      /* The last that a record gave it. */
    const struct caller *stager; /* Who has kept it, or NULL. */
    bool adopted, withdrawn;
    bool aborted_to_retire;
    bool abort_heard;
    bool part_came_unseen; /* After an Abort, and when no client could have looked for it. */
    const struct caller *short_call; /* Who has sent its part, if that call needs no claim. */
    bool undoing_began;              /* Its Abort was sent, or the swap that has to come first. */

    /* For a member of a set, or its manifest. It has no key and no owner but its gate's. */
    const model_upload *gate;
    const model_request *complete; /* As the journal lists it, or NULL. */
    bool is_pending;               /* A record that is kept or committing leads to it. */
    bool is_replacement;
} upload_facts;

struct world {
    sim sim;
    model *store;
    nk_limits limits;
    weather weather;
    nk_millis store_clock_skew;
    FILE *trace; /* May be NULL. */
    nk_link nodes, callers;
    unsigned node_count, caller_count;
    unsigned long steps;
    size_t versions_checked;
    long heap_before;
    bool proves_guards; /* Otherwise nk knows that the store enforces conditions on Complete. */
    bool has_sets;
    unsigned token_holders; /* A bit for each node, by its number modulo 8, whose requests have no
                               date. */
    bool memory_ran_out, clocks_jumped, ledger_damaged;
    key_facts keys[KEY_COUNT];
    upload_facts uploads[MODEL_MAX_UPLOADS];
    char violation[256]; /* The first one, or empty. */
};

void world_begin(world *self, uint64_t seed, store_brand brand, FILE *trace);
/* Until nothing is left to happen. */
void world_run(world *self);
/* Closes what is open, and checks that no memory has leaked. Returns whether all was well. */
bool world_end(world *self);

#define TRACE(self, ...) ((self)->trace ? world_trace(self, __VA_ARGS__) : (void)0)
void world_trace(world *self, const char *format, ...) NK_PRINTF(2, 3);
#define EXPECT(self, condition, ...) ((condition) ? (void)0 : world_violate(self, __VA_ARGS__))
void world_violate(world *self, const char *format, ...) NK_PRINTF(2, 3);

static inline unsigned roll(world *self, uint64_t bound)
{
    return (unsigned)sim_random(&self->sim, bound);
}

static inline bool chance(world *self, unsigned percent)
{
    return percent > 0 && roll(self, 100) < percent;
}

static inline upload_facts *facts_of(world *self, const model_upload *upload)
{
    return &self->uploads[upload - self->store->uploads];
}

static inline nk_millis store_time(const world *self)
{
    return self->sim.now + self->store_clock_skew;
}

/* Such a store promises no P5. It drops what is staged by itself. */
static inline bool cannot_abort(const world *self)
{
    return self->store->quirks->stages_blocks;
}

/* An upload of the doctor or of the proof of guards, whose one part is empty. */
static inline bool is_probe(const model_upload *upload)
{
    return nk_same(upload->name, PROBE_NAME) || nk_same(upload->name, ".nk/probe");
}

/* Someone who does not use nk writes or deletes an object. */
void world_change_object(world *self);
/* The same, or aborts an upload. */
void world_meddle(world *self);
/* A consumer deletes the members of each set whose manifest is there, and perhaps all the rest. */
void world_consume(world *self);
