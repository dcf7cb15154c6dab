/* simulate [azure] [sets] FIRST COUNT    runs that many seeds, and stops at the first that fails
 * simulate [azure] [sets] SEED           runs one, and prints its trace */
#include "base/memory.h"
#include "simulation/properties.h"
#include "simulation/story.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* So many seeds have to reach every outcome, or the simulation has gone blind. */
    SEEDS_FOR_EVERY_OUTCOME = 10000,
    SEEDS_FOR_EVERY_OUTCOME_OF_SETS = 3000,
};

typedef enum stories {
    OBJECTS,
    SETS,
    ALL,
} stories;

static struct {
    const char *name;
    stories in;   /* Which have to reach it. */
    bool is_rare; /* So few seeds may miss it. */
    enum {
        ANYWHERE,
        NOT_ON_AZURE,
        ON_AZURE
    } where;
    uint64_t count;
} outcomes[] = {
    {"published", .in = ALL},
    {"replayed", .in = ALL},
    {"key_reused", .in = ALL},
    {.name = "key_closed"},
    {.name = "destination_exists"},
    {.name = "precondition_failed"},
    {.name = "key_retired"},
    {.name = "key_forgotten"},
    {.name = "key_open"},
    {.name = "invalid_name", .is_rare = true},
    {.name = "source_unreadable"},
    {.name = "access_denied"},
    {.name = "store_unsupported", .where = NOT_ON_AZURE},
    {.name = "store_unreachable"},
    {.name = "deadline"},
    {.name = "cancelled"},
    {.name = "poisoned"},
    {.name = "out_of_memory"},
    {"needs_source", .in = ALL, .where = NOT_ON_AZURE},
    {.name = "conflict"},
    {.name = "indeterminate"},
    {"partial", .in = SETS},
    {.name = "absent"},
    {.name = "incomplete"},
    {.name = "aborted"},
    {.name = "committed"},
    {.name = "closed"},
    {.name = "directory"},
    {.name = "retired"},
    {.name = "forgotten"},
    {.name = "marked"},
    {.name = "listed"},
    {.name = "reaped"},
    {.name = "skipped some"},
    {"reap finished", .in = ALL},
    {.name = "reap gave_up"},
    {.name = "reap aborted", .where = NOT_ON_AZURE},
    {.name = "reap withdrew"},
    {.name = "reap retired"},
    {.name = "passed"},
    {.name = "failed"},

    {"upload resumed", .in = ALL},
    {"upload withdrawn", .in = ALL},
    {"upload revived", .in = ALL, .where = NOT_ON_AZURE},
    {.name = "upload overtaken", .where = NOT_ON_AZURE},
    {.name = "upload published by the short path"},
    {.name = "upload left an unclaimed part"},
    {"upload lost its parts", .in = ALL, .where = NOT_ON_AZURE},
    {"upload replaced a member", .in = SETS, .where = NOT_ON_AZURE},
    {"upload lost its gate to a rival", .in = SETS},

    {.name = "key ended committed"},
    {"key ended closed", .in = ALL},
    {"key ended retired", .in = ALL},
    {.name = "key ended directory"},
    {"commit ended committed", .in = ALL},
    {.name = "commit ended aborted"},
    {.name = "commit ended closed"},
    {.name = "commit ended retired"},
    {.name = "commit needed one call"},
    {.name = "commit needed a second call, at the time named"},
    {.name = "commit needed a retire, as its object was gone"},
    {.name = "commit needed a retire, as its upload was dropped"},
    {.name = "commit needed a retire, as its anchor was lost", .is_rare = true},
    {.name = "commit needed a retire, as one had been begun", .is_rare = true},
    {.name = "commit needed a retire, as no signature expires"},
    {"commit needed the impossible, as it was empty", .in = ALL, .where = ON_AZURE},
    {"commit needed a retire, as its set was partial", .in = SETS},
    {"commit needed a retire, as its set lacked a source", .in = SETS, .where = NOT_ON_AZURE},
};

static bool on_azure;

static void count_outcome(const char *subject, const char *name)
{
    for (size_t i = 0; i < NK_COUNT(outcomes); i++)
        outcomes[i].count += nk_starts_with(outcomes[i].name, subject) &&
                             nk_same(outcomes[i].name + strlen(subject), name);
}

static void count_answers(const caller *told)
{
    count_outcome("", told->outcome);
    for (nk_deed deed = NK_DEED_FINISHED; nk_deed_name(deed); deed++)
        if (told->deeds_seen[deed] && !told->plan.dry_run)
            count_outcome("reap ", nk_deed_name(deed));
}

static void count_fate(world *played, const model_upload *upload)
{
    const model_version *version = model_version_of(played->store, upload);
    if (facts_of(played, upload)->adopted)
        count_outcome("upload ", "resumed");
    if (facts_of(played, upload)->withdrawn)
        count_outcome("upload ", "withdrawn");
    if (upload->revived)
        count_outcome("upload ", "revived");
    if (version && version->overtaken_by)
        count_outcome("upload ", "overtaken");
    if (version && facts_of(played, upload)->short_call)
        count_outcome("upload ", "published by the short path");
    if (is_unclaimed(played, upload))
        count_outcome("upload ", "left an unclaimed part");
    if (upload->lost_parts)
        count_outcome("upload ", "lost its parts");
    if (version && facts_of(played, upload)->is_replacement)
        count_outcome("upload ", "replaced a member");
    const model_version *current = model_current(played->store, upload->name);
    if (played->has_sets && facts_of(played, upload)->withdrawn && current && current->upload &&
        facts_of(played, current->upload)->key != facts_of(played, upload)->key)
        count_outcome("upload ", "lost its gate to a rival");
}

static void count_outcomes(world *played)
{
    NK_EACH (link, &played->callers)
        count_answers(NK_CONTAINER(link, caller, link));
    for (size_t i = 0; i < played->store->upload_count; i++)
        count_fate(played, &played->store->uploads[i]);
    for (const key_facts *key = played->keys; key < played->keys + KEY_COUNT; key++) {
        count_outcome("key ended ", nk_state_name(key->state));
        count_outcome("commit ended ", key->end);
        count_outcome("commit needed ", key->needed);
    }
}

/* Returns whether each was reached. */
static bool print_outcomes(stories told)
{
    bool reached = true;
    for (size_t i = 0; i < NK_COUNT(outcomes); i++) {
        bool is_due = (outcomes[i].in == ALL || outcomes[i].in == told) &&
                      outcomes[i].where != (on_azure ? NOT_ON_AZURE : ON_AZURE);
        if (is_due || outcomes[i].count > 0)
            printf("%10" PRIu64 " %s\n", outcomes[i].count, outcomes[i].name);
        reached &= outcomes[i].count > 0 || outcomes[i].is_rare || !is_due;
    }
    return reached;
}

static bool passes(uint64_t seed, stories told, FILE *trace, uint64_t *steps)
{
    static world played;
    story_play(&played, seed, told == SETS, on_azure, trace);
    count_outcomes(&played);
    *steps += played.steps;
    if (world_end(&played))
        return true;
    printf("seed %" PRIu64 " fails: %s\n", seed, played.violation);
    return false;
}

static bool parse_number(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end;
}

int main(int argc, char **argv)
{
    on_azure = nk_same(argv[1], "azure");
    argc -= on_azure;
    argv += on_azure;
    stories told = nk_same(argv[1], "sets") ? SETS : OBJECTS;
    argc -= told == SETS;
    argv += told == SETS;
    uint64_t first;
    uint64_t count = 1;
    if (argc < 2 || argc > 3 || !parse_number(argv[1], &first) ||
        (argc == 3 && !parse_number(argv[2], &count))) {
        fprintf(stderr, "usage: simulate [azure] [sets] FIRST COUNT, or only a SEED for a trace\n");
        return 2;
    }
    uint64_t steps = 0;
    for (uint64_t i = 0; i < count; i++)
        if (!passes(first + i, told, argc == 2 ? stdout : NULL, &steps))
            return 1;
    printf("seeds passed: %" PRIu64 ", in %" PRIu64 " steps\n", count, steps);
    if (count < (told == SETS ? SEEDS_FOR_EVERY_OUTCOME_OF_SETS : SEEDS_FOR_EVERY_OUTCOME) ||
        print_outcomes(told))
        return 0;
    printf("some outcome was never reached\n");
    return 1;
}
