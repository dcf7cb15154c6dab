/* The promises of docs/protocol.md, held against what the store has really done. Only a request
 * that is served or an answer that is given can break one, and each of those is checked. */
#pragma once

#include "simulation/caller.h"

enum {
    DIGEST_SIZE = sizeof "sha256-parts:" + NK_SHA256_HEX_SIZE
};

void properties_note_sent(world *self, const model_request *request);
void properties_note_served(world *self, const model_request *request, bool is_echo);
void properties_note_heard(world *self, const model_request *request,
                           const model_response *response);

void properties_check_receipt(caller *told, const nk_receipt *receipt);
void properties_check_directory(caller *told, const key_facts *key);
void properties_check_forgotten(caller *told, const key_facts *key);
void properties_check_status(caller *told, key_facts *key, const nk_status *status);
void properties_check_error(caller *told, const nk_error *error);
/* For an error about one key, or about none if that is NULL: whether it blames the right party. */
void properties_check_blame(caller *told, const key_facts *key, const nk_error *error);

/* Whether it holds just the one part of a short call, and no record has ever named it. */
bool is_unclaimed(world *self, const model_upload *upload);
bool has_content(const model_version *version, const char *content);
/* False unless its parts have that size. Memory may have run out too. */
bool write_digest(const model_version *version, uint64_t part_size, char digest[DIGEST_SIZE]);

/* observer.c: the ledger, and what each change of it has to satisfy. */

/* After a swap. */
void observe_ledger(world *self, const node *writer);
/* After any change of the store. */
void observe_commits(world *self);

/* Copies the string that follows `opening`. Returns the rest of the body, or NULL if it has none.
 */
const char *read_field(const char *body, const char *opening, char value[NK_ID_SIZE]);

/* Whether a record names the upload now. */
bool is_named(world *self, const model_upload *upload);
/* Words for how it came about that the store cannot show whether the upload published, or NULL. */
const char *lack_of_evidence_for(world *self, const model_upload *upload);
/* These two are for a key that is kept or committing. */
bool can_finish(world *self, const key_facts *key, bool with_source);
/* Whether a Complete of empty content may be under way, where another could publish again. */
bool awaits_empty_complete(world *self, const key_facts *key);
/* Words for why a reconcile can neither finish nor withdraw it, or NULL. */
const char *cause_to_retire(world *self, const key_facts *key);

/* The key's object, or its set's gate. NULL if it has published nothing. */
const model_version *publication_of(world *self, const key_facts *key);
/* The caller whom the record last named as the upload's owner, or NULL. */
const caller *owner_of(world *self, const model_upload *upload);
/* What the caller who staged it has asked for, or NULL. */
const call_plan *plan_of(world *self, const model_upload *upload);

/* sets.c: the members of sets and their journals. All the above is about a set's gate. */

typedef enum outlook {
    CAN_GO_ON,
    NEEDS_ITS_SOURCE,
    IS_PARTIAL,
} outlook;

bool is_chunk(const char *name);
/* After each request, and after each change of a key's record. */
void sets_note_served(world *self, const model_request *request);
void observe_set(world *self, const key_facts *key);

/* These two are about the members that are pending, if the key has any. */
outlook outlook_of_set(world *self, const key_facts *key);
bool set_has_lost_parts(world *self, const key_facts *key);
/* What a receipt has to be about: the key's object, or its set's manifest. May be NULL. */
const model_version *last_publication_of(world *self, const key_facts *key);
bool describes_set(world *self, const nk_receipt *receipt, const model_version *manifest);
/* For when each key has ended, and a reap has run. */
void check_journals_released(world *self);

/* ending.c, for a world that has come to rest. */

/* P5's exception: only a call that died or could not abort leaves an unclaimed part. */
void check_unclaimed_parts(world *self);
/* An upload that had its key to itself leaves no parts, unless it has said so. */
void check_left_nothing(const caller *lone);
/* Stops the faults. Checks P6, and that each key can then be brought to an end without parts. */
void check_recovery(world *self);
