/* Calls to S3 that run out of memory. */
#include "cast.h"
#include "listings.h"
#include "store/environment.h"
#include "store/sweep.h"

#include <stdlib.h>

static void single_requests_survive(void **state)
{
    SWEEP(NK_READ, NK_OK, "tag", {WITH_ETAG, "{}"});
    SWEEP(NK_SEND_PART, NK_OK, "tag", {WITH_ETAG, ""});
    SWEEP(NK_COMPLETE, NK_OK, "tag",
          {"200 OK\r\nx-amz-version-id: v",
           "<CompleteMultipartUploadResult><ETag>tag</ETag></CompleteMultipartUploadResult>"});
    SWEEP(NK_SWAP, NK_REFUSED, NULL, {"403 x", S3_ERROR("AccessDenied")});
}

static void the_search_for_a_version_survives(void **state)
{
    SWEEP(NK_FIND_VERSION, NK_OK, "ours", {"200 OK", LISTING(MORE_AFTER("v"))},
          {"200 OK", LISTING(VERSION(SAMPLE_KEY, "found"))}, {OUR_VERSION, ""});
    SWEEP(NK_FIND_VERSION, NK_REFUSED, NULL,
          {"200 OK", LISTING("<IsTruncated>true</IsTruncated>")});
}

static void the_search_for_credentials_survives(void **state)
{
    unsetenv("AWS_ACCESS_KEY_ID");
    unsetenv("AWS_EC2_METADATA_DISABLED");
    setenv("AWS_METADATA_SERVICE_TIMEOUT", "60", 1);
    set_file("AWS_CONFIG_FILE", "[default]\nrole_arn = r\ncredential_source = Ec2InstanceMetadata\n"
                                "s3 =\n addressing_style = path");
    sweep(NK_READ, NK_OK, "tag",
          (scene){.also_serves = "AWS_EC2_METADATA_SERVICE_ENDPOINT",
                  .script = {{"200 OK", "pass"},
                             {"200 OK", "role"},
                             {"200 OK", JSON_KEYS("A")},
                             {"200 OK", STS_KEYS("AssumeRole", "B")},
                             {WITH_ETAG, "{}"}}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_requests_survive),
        cmocka_unit_test(the_search_for_a_version_survives),
        cmocka_unit_test(the_search_for_credentials_survives),
    };
    return cmocka_run_group_tests(tests, start_loop, stop_loop);
}
