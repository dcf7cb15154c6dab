#include "simulation/model.h"

#define MINIO_QUIRKS NK_MISSING, .ignores_if_match_on_missing = true, .hangup_loses_parts = true
#define AWS_QUIRKS                                                                                 \
    NK_OK, .complete_outruns_abort = true, .revives_aborted = true, .orders_by_create = true,      \
           .is_known_not_to_revive = true

#define AZURE_QUIRKS                                                                               \
    NK_MISSING, .stages_blocks = true, .keeps_replaced_parts = true, .encrypts = true

/* The first five, Ceph, moto and Azurite are measured by tests/conformance. The rest follow manuals
 * and reports. */
const quirks quirks_of[BRAND_COUNT] = {
    [LIKE_DIRECTORY] = {"directory", NK_OK, .directory = true},
    [LIKE_MINIO] = {"MinIO", MINIO_QUIRKS, .versioned = true, .is_known_not_to_revive = true},
    [LIKE_MINIO_UNVERSIONED] = {"unversioned MinIO", MINIO_QUIRKS, .is_known_not_to_revive = true},
    [LIKE_OLD_MINIO] = {"old MinIO", MINIO_QUIRKS, .ignores_conditions = true,
                        .is_known_not_to_revive = true},
    [LIKE_SEAWEEDFS] = {"SeaweedFS", NK_OK, .versioned = true, .keeps_replaced_parts = true,
                        .complete_outruns_abort = true, .revives_aborted = true,
                        .revives_completed = true},
    [LIKE_AWS] = {"AWS", AWS_QUIRKS, .versioned = true},
    [LIKE_AWS_WITH_KMS] = {"AWS with KMS", AWS_QUIRKS, .encrypts = true},
    [LIKE_R2] = {"R2", NK_MISSING, .false_condition_aborts = true, .one_write_a_second = true,
                 .is_unknown = true},
    [LIKE_MINIO_BEHIND_A_PROXY] = {"MinIO behind a proxy", MINIO_QUIRKS, .is_unknown = true},
    [LIKE_CEPH] = {"Ceph", NK_OK, .fails_if_gone = true, .ignores_conditions_on_complete = true},
    [LIKE_MOTO] = {"moto", NK_OK, .versioned = true, .ignores_if_match_on_complete = true,
                   .fails_if_gone = true, .checks_no_signature = true},
    [LIKE_HIDDEN_CEPH] = {"Ceph behind a proxy", NK_OK, .never_matches = true},
    [LIKE_GOOGLE] = {"Google", NK_MISSING, .ignores_conditions_on_complete = true,
                     .is_unknown = true},
    [LIKE_AZURE] = {"Azure", AZURE_QUIRKS, .versioned = true},
    [LIKE_AZURE_UNVERSIONED] = {"unversioned Azure", AZURE_QUIRKS},
    [LIKE_AZURITE] = {"Azurite", AZURE_QUIRKS, .only_commits_drop_blocks = true,
                      .checks_no_signature = true},
};

nk_capabilities model_capabilities(const quirks *kind)
{
    if (kind->directory)
        return (nk_capabilities){.tidies = true,
                                 .checks_names = true,
                                 .is_near = true,
                                 .guards_names = true,
                                 .spoils = true};
    if (kind->stages_blocks)
        return (nk_capabilities){.resumes = true,
                                 .puts = true,
                                 .guards_names = true,
                                 .drops_on_write = true,
                                 .cannot_abort = true,
                                 .repeats_empty = true,
                                 .succeeds_once = true};
    return (nk_capabilities){
        .resumes = true, .puts = true, .may_revive = true, .may_order_by_create = true};
}
