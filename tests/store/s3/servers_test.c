/* What depends on the server that a reply names. */
#include "cast.h"

#include "base/memory.h"

#define AMAZON "\r\nServer: AmazonS3"
#define MINIO "\r\nServer: MinIO"
#define SEAWEEDFS "\r\nServer: SeaweedFS 30GB 4.18"
#define CEPH "\r\nServer: Ceph Object Gateway (reef)"
#define OTHER "\r\nServer: cloudflare"

static void only_an_unknown_server_may_drop_an_upload_as_it_refuses(void **state)
{
    static const struct {
        nk_verb verb;
        line reply;
        bool may_have_dropped;
    } cases[] = {
        {NK_COMPLETE, {"412 x" OTHER, S3_ERROR("PreconditionFailed")}, true},
        {NK_COMPLETE, {"400 x", S3_ERROR("EntityTooSmall")}, true},
        {NK_COMPLETE, {"412 x" AMAZON, S3_ERROR("PreconditionFailed")}, false},
        {NK_COMPLETE, {"412 x" MINIO, S3_ERROR("PreconditionFailed")}, false},
        {NK_COMPLETE, {"412 x" SEAWEEDFS, S3_ERROR("PreconditionFailed")}, false},
        {NK_COMPLETE, {"412 x" CEPH, S3_ERROR("PreconditionFailed")}, false},
        {NK_COMPLETE, {"412 x" OTHER, "<html/>"}, false},
        {NK_COMPLETE, {"429 x" OTHER, S3_ERROR("TooManyRequests")}, false},
        {NK_COMPLETE, {"500 x" OTHER, S3_ERROR("InternalError")}, false},
        {NK_SWAP, {"412 x" OTHER, S3_ERROR("PreconditionFailed")}, false},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        scene test = {.call = sample_call(cases[i].verb), .script = {cases[i].reply}};
        play(&test);
        assert_int_equal(test.request_count, 1);
        assert_int_equal(test.call.reply.may_have_dropped, cases[i].may_have_dropped);
        clear_scene(&test);
    }
}

static void an_upload_without_parts_is_open_only_where_none_is_revived(void **state)
{
    static const struct {
        const char *head;
        bool may_revive;
    } cases[] = {{"200 OK" AMAZON, false}, {"200 OK" MINIO, false}, {"200 OK" SEAWEEDFS, true},
                 {"200 OK" CEPH, true},    {"200 OK" OTHER, true},  {"200 OK", true}};
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        scene test = {.call = sample_call(NK_LIST_PARTS),
                      .script = {{cases[i].head, "<ListPartsResult/>"}}};
        play_expecting(&test, cases[i].may_revive ? NK_MISSING : NK_OK, 1);
        assert_int_equal(test.can.may_revive, cases[i].may_revive);
        clear_scene(&test);
    }
}

#define FAILED ((line){"500 x" SEAWEEDFS IN_THE_YEAR("2000"), S3_ERROR("InternalError")})
#define FOLDER ((line){"200 OK\r\nETag: \"d41d8cd98f00b204e9800998ecf8427e-0\"", ""})
#define VERSIONING(status)                                                                         \
    ((line){"200 OK",                                                                              \
            "<VersioningConfiguration><Status>" status "</Status></VersioningConfiguration>"})

/* The first Complete only shows the server. */
static void expect_second_complete(line failure, line look, line versioning, size_t request_count,
                                   nk_fate fate)
{
    scene test = {.call = sample_call(NK_COMPLETE),
                  .twist = THEN_ANOTHER,
                  .script = {FAILED, failure, look, versioning}};
    play_expecting(&test, NK_TRANSIENT, request_count);
    assert_int_equal(test.second.reply.fate, fate);
    assert_string_equal(nk_error_reason(test.second.reply.error),
                        fate == NK_SETTLED ? "invalid_name" : "store_unreachable");
    clear_scene(&test);
}

static void a_500_from_seaweedfs_stays_in_doubt_unless_a_folder_explains_it(void **state)
{
    const line silence = {0}, page = {"500 x" IN_THE_YEAR("2000"), "<html/>"};
    expect_second_complete(FAILED, FOLDER, VERSIONING("Suspended"), 4, NK_SETTLED);
    expect_second_complete(FAILED, FOLDER, VERSIONING("Enabled"), 4, NK_IN_DOUBT);
    expect_second_complete(FAILED, FOLDER, silence, 4, NK_IN_DOUBT);
    expect_second_complete(FAILED, (line){WITH_ETAG, ""}, silence, 3, NK_IN_DOUBT);
    expect_second_complete(FAILED, (line){"404 x", ""}, silence, 3, NK_IN_DOUBT);
    expect_second_complete(page, FOLDER, VERSIONING("Suspended"), 2, NK_IN_DOUBT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_unknown_server_may_drop_an_upload_as_it_refuses),
        cmocka_unit_test(an_upload_without_parts_is_open_only_where_none_is_revived),
        cmocka_unit_test(a_500_from_seaweedfs_stays_in_doubt_unless_a_folder_explains_it),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
