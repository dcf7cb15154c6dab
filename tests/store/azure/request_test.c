/* What nk sends to Azure, where Azurite would take something else as well. */
#include "cast.h"

#include "base/error.h"
#include "base/memory.h"
#include "http/crc64.h"

/* The catalogue of CRCs has this check value for CRC-64/NVME. */
static void the_crc_is_azures_at_any_alignment(void **state)
{
    assert_int_equal(nk_crc64(0, "123456789", 9), UINT64_C(0xae8b14860a799888));
    unsigned char bytes[1500];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i * i / 3);
    for (size_t from = 0; from < 17; from++) {
        uint64_t byte_by_byte = 0;
        for (size_t end = from; end < sizeof bytes; end++) {
            assert_int_equal(nk_crc64(0, bytes + from, end - from), byte_by_byte);
            byte_by_byte = nk_crc64(byte_by_byte, bytes + end, 1);
        }
    }
    char header[NK_CRC64_BASE64_SIZE];
    nk_crc64_base64(UINT64_C(0xae8b14860a799888), header);
    assert_string_equal(header, "iJh5CoYUi64=");
}

static void each_attempt_at_a_part_is_a_new_block_with_its_crc(void **state)
{
    scene test = {.call = sample_call(NK_SEND_PART),
                  .twist = THEN_ANOTHER,
                  .script = {{STAGED, ""}, {STAGED, ""}}};
    play_expecting(&test, NK_OK, 2);
    assert_contains(test.requests[0], "PUT /container/prefix/a%20b%2Bc?blockid=" UPLOAD "0007");
    assert_contains(test.requests[0], test.call.reply.part.etag);
    assert_true(strcmp(test.call.reply.part.etag, test.second.reply.part.etag) < 0);
    char header[NK_CRC64_BASE64_SIZE];
    nk_crc64_base64(nk_crc64(0, "abc", 3), header);
    assert_contains(strstr(test.requests[0], "x-ms-content-crc64:"), header);
    clear_scene(&test);
}

/* As Latest, a block would be found among the committed ones, and a repeat would publish again. */
static void a_commit_lists_only_uncommitted_blocks(void **state)
{
    scene test = {.call = sample_call(NK_COMPLETE), .script = {{WRITTEN, ""}}};
    play_expecting(&test, NK_OK, 1);
    assert_contains(test.requests[0], "<BlockList><Uncommitted>" UPLOAD "0001" FIRST_ETAG
                                      "</Uncommitted><Uncommitted>" UPLOAD "0002" SECOND_ETAG
                                      "</Uncommitted></BlockList>");
    assert_contains(test.requests[0], "if-none-match:*\r\n");
    assert_contains(test.requests[0], "x-ms-meta-nkop:op\r\n");
    clear_scene(&test);
}

static void a_forged_record_makes_no_request(void **state)
{
    static const nk_part forged[] = {{.etag = "a</Uncommitted><Latest>"}};
    static const char *const ids[] = {
        "up/1",
        UPLOAD ",op",
        UPLOAD ",op,x-ms-copy-source:http://127.0.0.1:1/%0A",
        UPLOAD ",op,x-ms-meta-nkop:other%0A",
        UPLOAD ",op,x-ms-meta-a:b%0Dx-ms-lease-id:c%0A",
        NULL,
    };
    for (size_t i = 0; i < NK_COUNT(ids); i++) {
        scene test = {.call = sample_call(NK_COMPLETE)};
        if (ids[i])
            test.call.upload_id = ids[i];
        else
            test.call.complete = (nk_complete_arguments){forged, 1};
        play_expecting(&test, NK_REFUSED, 0);
        assert_true(nk_error_is(test.call.reply.error, NK_REASON_LEDGER_DAMAGED));
        clear_scene(&test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_crc_is_azures_at_any_alignment),
        cmocka_unit_test(each_attempt_at_a_part_is_a_new_block_with_its_crc),
        cmocka_unit_test(a_commit_lists_only_uncommitted_blocks),
        cmocka_unit_test(a_forged_record_makes_no_request),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
