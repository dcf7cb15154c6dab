/* The changes that the protocol makes to a record, for nk_key_swap. */
#pragma once

#include "ledger/record.h"

/* What one attempt says of itself when it claims a key. */
typedef struct nk_claim {
    const char *name, *operation_id, *upload_id, *owner;
    const char *process; /* May be NULL. */
    nk_condition condition;
    const char *attributes; /* Their digest, or NULL. */
    int64_t size;           /* -1 if unknown. */
    uint64_t part_size;
    nk_checksum checksum;
    const char *replaces;    /* May be NULL. */
    const nk_parts *adopted; /* NULL for a fresh upload. */
    nk_duration lease;
    json_t *set; /* From nk_describe_set, and taken. json_null for one object. */
} nk_claim;

/* Who decides a commit, and when. The owner gets a ticket, whose id is the owner's. */
typedef struct nk_decider {
    const char *owner, *process; /* The last may be NULL. */
    nk_millis now, ticket_date;
} nk_decider;

/* Pieces of a set's record and journal. They are NULL if memory ran out. */
json_t *nk_describe_member(const char *name, const char *upload_id, const nk_parts *parts);
/* Until the set is staged, it has no `left` and no `manifest`. */
json_t *nk_describe_set(nk_set_fields set, uint64_t size);

/* Changes. They are NULL if memory ran out. */
/* Takes both. Where they differ, the second wins. */
json_t *nk_change_both(json_t *first, json_t *second);
json_t *nk_change_claim(const nk_claim *claim);
/* `parts` may be NULL, to leave the checkpoint as it is. */
json_t *nk_change_heartbeat(const nk_parts *parts);
/* Ends the lease, and leaves the parts for a successor. */
json_t *nk_change_leave(const nk_parts *parts);
json_t *nk_change_give_up(const char *name, const char *upload_id);
json_t *nk_change_keep(const nk_parts *parts);
/* `replaces` may be NULL. */
json_t *nk_change_decide(nk_decider decider, const nk_parts *parts, const char *replaces);
json_t *nk_change_decide_kept(nk_decider decider);
/* These three are for that very record. */
json_t *nk_change_take_ticket(const nk_record *record, const char *id, nk_millis date);
json_t *nk_change_return_ticket(const nk_record *record, const char *id);
json_t *nk_change_begin_retiring(const nk_record *record, nk_millis store_time);
/* These two are for a set. The second changes one of its fields, and borrows `value`. */
json_t *nk_change_open(const nk_record *record);
json_t *nk_change_set(const nk_record *record, const char *field, json_t *value);
/* In place of all that are out. */
json_t *nk_change_sole_ticket(const char *id, nk_millis date);
json_t *nk_change_note_obstacle(const char *word);
json_t *nk_change_repair(const nk_parts *parts);
json_t *nk_change_withdraw(void);
json_t *nk_change_retire(void);
json_t *nk_change_commit(const char *etag, const char *version_id);
json_t *nk_change_close(void);
json_t *nk_change_directory(void);
json_t *nk_change_forget(void);
