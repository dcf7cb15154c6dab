/* Normal path: read the store's marker and the ledger's, and find that they agree. A writer then
 * proves the conditions.
 *
 * The first writer pairs the two by three swaps: the store's marker as pending, the ledger's, and
 * the store's again. Each step follows from the markers alone, so anyone goes on after a crash, and
 * a swap that loses a race only leads to reading them again. A store that is its own ledger has one
 * marker, and takes one swap.
 *
 * It fails with ledger_mismatch if the markers name other places. Where the store's marker is
 * denied or has expired, the addresses in the ledger's decide. */
#include "ledger/ledger.h"

#include "base/error.h"
#include "base/memory.h"
#include "ledger/record.h"
#include "runtime/overlap.h"
#include "runtime/root.h"

enum {
    /* Each refused swap follows another client's, and a pairing has three. */
    MAX_REFUSED_SWAPS = 8
};

typedef enum purpose {
    TO_READ,
    TO_WRITE,
    TO_PUT,
} purpose;

typedef struct pairing {
    nk_ledger *places;
    purpose purpose;
    bool again;
    nk_millis written_by; /* With TO_READ. */

    nk_permit turn;
    nk_millis read_at;
    nk_marker store, ledger; /* `store` is unused if the two are one place. */
    bool store_denied;
    nk_store_request listing;
    nk_marker *swapped;
    char *draft;
    unsigned refused_swaps;
} pairing;

static bool is_apart(const pairing *self)
{
    return self->places->records != self->places->store;
}

/* Judging the markers */

static bool names_our_store(const pairing *self, const nk_pair_terms *terms)
{
    return nk_same(terms->store, self->places->store->address);
}

static bool names_our_ledger(const pairing *self, const nk_pair_terms *terms)
{
    return nk_same(terms->ledger, self->places->records->address);
}

static nk_error *check_role(const nk_store *place, const nk_pair_terms *terms, nk_role wanted)
{
    if (terms->role == NK_ROLE_NONE || terms->role == wanted)
        return NULL;
    if (terms->role == NK_ROLE_STORE)
        return nk_errorf(NK_REASON_LEDGER_MISMATCH,
                         "%s is a store that keeps its records in the ledger %s", place->label,
                         terms->ledger);
    if (terms->role == NK_ROLE_LEDGER)
        return nk_errorf(NK_REASON_LEDGER_MISMATCH, "%s is not a store, but the ledger of %s",
                         place->label, terms->store);
    return nk_errorf(NK_REASON_LEDGER_MISMATCH, "%s is a store that keeps its own records",
                     place->label);
}

/* For two markers with one id. If both addresses differ, the pair has moved, or is mounted
 * elsewhere. If only one does, that place may be a copy, and would share its original's partner. */
static nk_error *check_addresses(const pairing *self, const nk_pair_terms *terms, bool may_move)
{
    bool same_store = names_our_store(self, terms);
    if (same_store == names_our_ledger(self, terms) && (same_store || may_move))
        return NULL;
    return nk_errorf(NK_REASON_LEDGER_MISMATCH,
                     "the store %s was paired with the ledger %s, and this is %s with %s",
                     terms->store, terms->ledger, self->places->store->address,
                     self->places->records->address);
}

static nk_error *check_markers(const pairing *self)
{
    const nk_ledger *places = self->places;
    const nk_pair_terms *store = &self->store.terms;
    const nk_pair_terms *ledger = &self->ledger.terms;
    if (!is_apart(self))
        return check_role(places->store, ledger, NK_ROLE_BOTH);
    nk_error *error = check_role(places->store, store, NK_ROLE_STORE);
    if (!error)
        error = check_role(places->records, ledger, NK_ROLE_LEDGER);
    if (error || (!store->role && !ledger->role))
        return error;

    if (nk_same(store->id, ledger->id))
        return check_addresses(self, ledger, true);
    error = check_addresses(self, store->role ? store : ledger, false);
    if (error || !store->role || (store->pending && !ledger->role))
        return error;
    if (!ledger->role)
        return nk_errorf(NK_REASON_LEDGER_MISMATCH,
                         "the ledger %s has lost its " NK_MARKER_NAME ", and may have lost the "
                         "records of %s too",
                         places->records->label, places->store->label);
    return nk_errorf(NK_REASON_LEDGER_MISMATCH, "the ledger %s is paired with another store, at %s",
                     places->records->label, ledger->store);
}

/* The store offered itself to this ledger, which has since taken another role or another store. */
static bool offer_is_declined(const pairing *self)
{
    const nk_pair_terms *store = &self->store.terms;
    return store->pending && names_our_ledger(self, store) && self->ledger.terms.role &&
           !nk_same(store->id, self->ledger.terms.id);
}

/* The steps, in order */

static nk_step take_turn, read_markers, read_store_marker, store_unreadable, both_read,
    read_ledger_marker, judge, records_listed, records_unlisted, markers_agree, prove, proved,
    read_again, mark_next, swapped, swap_failed;

/* An unpaired ledger can be paired with another store at any time, so finding it unpaired holds
 * only for the records that are older than that finding. */
static bool is_done(const pairing *self)
{
    const nk_ledger *known = self->places;
    if (self->purpose == TO_READ)
        return known->paired || self->written_by < known->checked_at;
    if (self->again)
        return false;
    return self->purpose == TO_PUT ? known->proven_for_puts : known->proven && known->whole_marker;
}

/* One at a time, so that a burst of uploads makes one check. */
static nk_next take_turn(nk_job *job, void *state)
{
    pairing *self = state;
    return nk_run(job, nk_gate_enter(&self->places->turn, 1, &self->turn), read_markers);
}

static nk_next read_markers(nk_job *job, void *state)
{
    pairing *self = state;
    if (is_done(self))
        return nk_done(job);
    const char *whole_marker = self->places->whole_marker;
    if (whole_marker && !self->again)
        return nk_set_string(&self->ledger.text, whole_marker) ? prove(job, self)
                                                               : nk_fail(job, nk_no_memory());
    self->read_at = nk_loop_now(nk_job_loop(job));
    if (!is_apart(self) || self->purpose == TO_PUT)
        return read_ledger_marker(job, self);
    return nk_run(job,
                  NK_OVERLAP(nk_job_new(read_store_marker, self), nk_marker_read(&self->ledger)),
                  both_read);
}

static nk_next read_store_marker(nk_job *job, void *state)
{
    nk_catch(job, store_unreadable);
    return nk_run(job, nk_marker_read(&((pairing *)state)->store), NULL);
}

static nk_next do_without_store(nk_job *job, pairing *self, nk_step *then)
{
    nk_error *error = nk_take_error(job);
    if (!nk_error_is(error, NK_REASON_ACCESS_DENIED))
        return nk_fail(job, error);
    nk_error_free(error);
    self->store_denied = true;
    return then ? then(job, self) : nk_done(job);
}

static nk_next store_unreadable(nk_job *job, void *state)
{
    return do_without_store(job, state, NULL);
}

/* A ledger's role never changes. Without one, its marker has to be read after the store's, or a
 * pairing between the two reads would show a paired store with an unpaired ledger. */
static nk_next both_read(nk_job *job, void *state)
{
    pairing *self = state;
    nk_error *error = nk_marker_parse(&self->ledger);
    if (error)
        return nk_fail(job, error);
    return self->ledger.terms.role ? judge(job, self) : read_ledger_marker(job, self);
}

static nk_next read_ledger_marker(nk_job *job, void *state)
{
    pairing *self = state;
    return nk_run(job, nk_marker_read(&self->ledger), self->purpose == TO_PUT ? prove : judge);
}

/* Takes `draft`. */
static nk_next swap(nk_job *job, pairing *self, nk_marker *marker, char *draft)
{
    nk_free(self->draft);
    self->draft = draft;
    self->swapped = marker;
    if (!draft)
        return nk_fail(job, nk_no_memory());
    nk_catch(job, swap_failed);
    return nk_run(job, nk_marker_write(marker, draft, marker->etag), swapped);
}

static nk_next judge(nk_job *job, void *state)
{
    pairing *self = state;
    nk_error *error = nk_marker_parse(&self->store);
    if (!error)
        error = nk_marker_parse(&self->ledger);
    if (error)
        return nk_fail(job, error);
    /* The loser of a race for a ledger must not stay bound to it. */
    if (self->purpose == TO_WRITE && offer_is_declined(self) && !self->store_denied) {
        char *unpaired = NULL;
        nk_set_string(&unpaired, NK_UNPAIRED_MARKER);
        return swap(job, self, &self->store, unpaired);
    }
    error = check_markers(self);
    if (error)
        return nk_fail(job, error);
    if (!is_apart(self) || self->store.terms.role || self->ledger.terms.role || self->store_denied)
        return markers_agree(job, self);
    /* An unpaired store may have been its own ledger, for a release that did not pair. */
    nk_call list = {NK_LIST_RECORDS, .name = NK_KEYS_FOLDER};
    nk_catch(job, records_unlisted);
    return nk_send(job, &self->listing, self->places->store, list, records_listed);
}

static nk_next records_unlisted(nk_job *job, void *state)
{
    nk_error *error = nk_take_error(job);
    if (!nk_error_is(error, NK_REASON_ACCESS_DENIED))
        return nk_fail(job, error);
    nk_error_free(error);
    return markers_agree(job, state);
}

static nk_next records_listed(nk_job *job, void *state)
{
    pairing *self = state;
    if (self->listing.call.reply.page.count == 0)
        return markers_agree(job, self);
    return nk_fail(job, check_role(self->places->store, &(nk_pair_terms){.role = NK_ROLE_BOTH},
                                   NK_ROLE_STORE));
}

/* The marker to write next, or NULL if the pair is whole. */
static nk_marker *next_to_mark(pairing *self)
{
    const nk_pair_terms *store = &self->store.terms;
    bool ledger_is_marked = self->ledger.terms.role != NK_ROLE_NONE;
    if (is_apart(self) && !self->store_denied &&
        (!store->role || (store->pending && ledger_is_marked)))
        return &self->store;
    return ledger_is_marked ? NULL : &self->ledger;
}

static nk_next markers_agree(nk_job *job, void *state)
{
    pairing *self = state;
    nk_ledger *known = self->places;
    known->paired = self->ledger.terms.role != NK_ROLE_NONE;
    known->checked_at = self->read_at;
    if (!nk_set_string(&known->whole_marker, next_to_mark(self) ? NULL : self->ledger.text))
        return nk_fail(job, nk_no_memory());
    return self->purpose == TO_READ ? nk_done(job) : prove(job, self);
}

static nk_next prove(nk_job *job, void *state)
{
    pairing *self = state;
    nk_proof_scope scope = self->purpose != TO_PUT ? NK_FOR_RECORDS
                           : self->again           ? NK_BOTH_WAYS
                                                   : NK_FOR_PUTS;
    nk_ledger *known = self->places;
    for (nk_guard guard = 0; guard < NK_GUARD_COUNT; guard++)
        if (known->findings[guard] == NK_UNTRIED)
            known->findings[guard] = nk_marker_finding(&self->ledger, guard);
    if (known->findings[NK_GUARD_RECORDS] == NK_ENFORCED)
        known->proven = known->proven_for_puts = true;
    if (known->proven && scope != NK_BOTH_WAYS)
        return mark_next(job, self);
    return nk_run(job, nk_prove_conditions(&self->ledger, scope), proved);
}

static nk_next proved(nk_job *job, void *state)
{
    pairing *self = state;
    self->places->proven_for_puts = true;
    self->places->proven = nk_answer_to(&self->ledger.request) != NK_REFUSED;
    if (!self->ledger.is_limited || !self->places->proven)
        return mark_next(job, self);
    /* Clients that each made the proof would fight over the marker. This one has waited for its
     * turns, so what it read before them is out of date. */
    return nk_run(job, nk_marker_keep(&self->ledger, NK_GUARD_RECORDS, NK_ENFORCED),
                  self->purpose == TO_PUT ? NULL : read_again);
}

static nk_next read_again(nk_job *job, void *state)
{
    pairing *self = state;
    return self->places->whole_marker ? nk_done(job) : read_markers(job, self);
}

static nk_next mark_next(nk_job *job, void *state)
{
    pairing *self = state;
    nk_ledger *places = self->places;
    if (self->purpose == TO_PUT || places->whole_marker)
        return nk_done(job);
    char id[NK_ID_SIZE];
    nk_loop_random_id(nk_job_loop(job), id);
    nk_marker *marker = next_to_mark(self);
    const nk_pair_terms *other = marker == &self->store ? &self->ledger.terms : &self->store.terms;
    nk_pair_terms terms = *other;
    if (!other->role)
        terms = (nk_pair_terms){
            .id = id, .store = places->store->address, .ledger = places->records->address};
    terms.role = marker == &self->store ? NK_ROLE_STORE
                 : is_apart(self)       ? NK_ROLE_LEDGER
                                        : NK_ROLE_BOTH;
    terms.pending = marker == &self->store && !other->role;
    return swap(job, self, marker, nk_marker_format(marker, terms));
}

static nk_next swapped(nk_job *job, void *state)
{
    pairing *self = state;
    if (nk_answer_to(&self->swapped->request) == NK_OK)
        return judge(job, self);
    if (nk_answer_to(&self->swapped->request) == NK_TRANSIENT ||
        ++self->refused_swaps < MAX_REFUSED_SWAPS)
        return read_markers(job, self);
    return nk_fail(job, nk_errorf(NK_REASON_STORE_UNSUPPORTED,
                                  "%s refuses a write whose condition its own reads say is true: a "
                                  "gateway may cache replies or change ETags",
                                  self->places->records->label));
}

static nk_next swap_failed(nk_job *job, void *state)
{
    pairing *self = state;
    return self->swapped == &self->store ? do_without_store(job, self, judge)
                                         : nk_fail(job, nk_take_error(job));
}

/* Starting */

static void drop_pairing(void *state)
{
    pairing *self = state;
    nk_permit_return(&self->turn);
    nk_marker_clear(&self->store);
    nk_marker_clear(&self->ledger);
    nk_request_clear(&self->listing);
    nk_free(self->draft);
}

static nk_job *new_pairing(pairing self)
{
    self.store.place = self.places->store;
    self.ledger.place = self.places->records;
    return nk_job_copy(take_turn, &self, sizeof self, drop_pairing);
}

static nk_next check_unless_done(nk_job *job, void *state, pairing self, nk_step *then)
{
    return is_done(&self) ? then(job, state) : nk_run(job, new_pairing(self), then);
}

bool nk_has_read_markers(const nk_ledger *ledger)
{
    return ledger->was_read_early || ledger->checked_at != INT64_MIN;
}

/* Only one call does this. Checks take turns, so in an outage each call would otherwise wait for
 * the retries of all that came before it. */
nk_job *nk_read_markers(nk_ledger *ledger)
{
    ledger->was_read_early = true;
    return new_pairing((pairing){ledger, TO_READ, .written_by = INT64_MIN});
}

nk_next nk_check_pairing(nk_job *job, void *state, nk_ledger *ledger, nk_millis written_by,
                         nk_step *then)
{
    return check_unless_done(job, state, (pairing){ledger, TO_READ, .written_by = written_by},
                             then);
}

nk_next nk_prepare_ledger(nk_job *job, void *state, nk_ledger *ledger, nk_step *then)
{
    return check_unless_done(job, state, (pairing){ledger, .purpose = TO_WRITE}, then);
}

nk_next nk_prepare_put(nk_job *job, void *state, nk_ledger *ledger, nk_step *then)
{
    return check_unless_done(job, state, (pairing){ledger, .purpose = TO_PUT}, then);
}

nk_job *nk_prove_again(nk_ledger *ledger)
{
    return new_pairing((pairing){ledger, TO_PUT, .again = true});
}

nk_job *nk_pair_again(nk_ledger *ledger)
{
    return new_pairing((pairing){ledger, TO_WRITE, .again = true});
}

/* Opening */

nk_error *nk_ledger_open(nk_ledger *ledger, const char *store, const nk_client_options *options,
                         nk_traffic *traffic)
{
    const char *records = options->ledger;
    *ledger = (nk_ledger){.checked_at = INT64_MIN};
    nk_gate_init(&ledger->turn, 1);
    nk_gate_init(&ledger->probing, 1);
    nk_process_name(ledger->process);
    nk_error *error = nk_store_open(&ledger->store, store, options);
    if (error)
        return error;
    ledger->store->traffic = traffic;
    if (!traffic->max_attempts)
        traffic->max_attempts = ledger->store->max_attempts;
    error = records ? nk_store_open(&ledger->records, records, options) : NULL;
    if (error)
        return nk_error_prefix(error, "cannot open the ledger");
    if (records && nk_same(ledger->records->address, ledger->store->address)) {
        ledger->records->kind->close(ledger->records);
        ledger->records = NULL;
    }
    if (!ledger->records)
        ledger->records = ledger->store;
    ledger->records->traffic = traffic;
    /* The proof that conditions are enforced is made in the ledger, and has to speak for both. */
    if (nk_same(ledger->records->kind->name, ledger->store->kind->name))
        return NULL;
    return nk_errorf(NK_REASON_INVALID_OPTION, "the ledger %s and the store %s are not of one kind",
                     ledger->records->label, ledger->store->label);
}

bool nk_offer_attributes(nk_ledger *ledger, const char *attributes)
{
    const nk_store_kind *kind = ledger->store->kind;
    if (!attributes || !kind->offer_attributes)
        return true;
    return kind->offer_attributes(ledger->store, attributes) &&
           (ledger->records == ledger->store ||
            kind->offer_attributes(ledger->records, attributes));
}

void nk_ledger_close(nk_ledger *ledger)
{
    if (ledger->records && ledger->records != ledger->store)
        ledger->records->kind->close(ledger->records);
    if (ledger->store)
        ledger->store->kind->close(ledger->store);
    nk_free(ledger->whole_marker);
}
