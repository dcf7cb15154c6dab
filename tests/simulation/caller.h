/* A program that makes one call through the public interface, and has its answer checked. */
#pragma once

#include "simulation/node.h"

typedef enum call_kind {
    UPLOAD,
    RECONCILE,
    FENCE,
    PUT, /* One to a node, by which the store knows whose object it is. */
} call_kind;

typedef enum staged_wish {
    NOT_STAGED,
    COMMIT_AT_ONCE,
    COMMIT_LATER,
    CANCEL_LATER,
} staged_wish;

typedef struct call_plan {
    call_kind kind;
    unsigned key;
    nk_duration deadline;

    /* For an upload. */
    unsigned name;
    const char *content, *content_type;
    nk_condition condition;
    uint64_t part_size;
    nk_checksum checksum;
    unsigned concurrency;
    nk_duration lease;
    bool from_reader, reader_fails, keep_staging;
    staged_wish staged;
    unsigned directive_at; /* The progress report, from 1, that is answered with `directive`. */
    nk_directive directive;
} call_plan;

typedef struct caller {
    nk_link link;
    node *node;
    unsigned number;
    call_plan plan;
    nk_op *op; /* NULL unless it has started and is not released. */
    char *memory;
    size_t bytes_read;
    unsigned reports;
    char owner[NK_ID_SIZE];
    bool started, freed, panicked;

    /* "published", "replayed", the name of a state or an error's reason. NULL until then. */
    const char *outcome;
    bool promised_nothing; /* It was told Unavailable or InvalidRequest. */
} caller;

static inline bool has_source(const call_plan *plan)
{
    return plan->kind == UPLOAD || plan->kind == PUT;
}

/* The caller lasts as long as the world. */
caller *caller_start(node *host, call_plan plan, nk_millis delay);
/* Cancels or releases one of the node's operations. */
void caller_stop_one(node *host, bool release);
/* For when nothing is left to happen. */
void caller_expect_ended(caller *self);
void caller_free(caller *self);
