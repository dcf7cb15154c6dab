/* JSON that is parsed while memory runs out. */
#include "heap.h"
#include "http/check.h"

#include "base/json.h"

#include <stdio.h>

static void sweep(const char *text)
{
    json_auto_t *whole = json_loads(text, 0, NULL);
    long held = heap_in_use();
    for (long successes = 0, failed = 1; failed; successes++) {
        json_t *json;
        heap_fail(successes, 1);
        bool had_memory = nk_json_parse(&json, text, strlen(text), 0, NULL);
        failed = heap_recover();
        assert_int_equal(had_memory, !failed);
        assert_true(had_memory && whole ? json_equal(json, whole) : !json);
        json_decref(json);
        assert_int_equal(heap_in_use(), held);
    }
}

/* jansson alone would run past its buffer, or abort, where a token ends just as that is full. */
static void a_token_of_any_length_is_whole_or_an_error(void **state)
{
    for (int length = 1; length < 140; length++) {
        char text[256];
        snprintf(text, sizeof text, "[\"%0*d\"]", length, 1);
        sweep(text);
        snprintf(text, sizeof text, "{\"\\\"%0*d\":1}", length, 1);
        sweep(text);
        snprintf(text, sizeof text, "[1.%0*d]", length, 1);
        sweep(text);
        snprintf(text, sizeof text, "1%0*d ", length, 1);
        sweep(text);
    }
}

static void only_one_object_or_array_is_taken(void **state)
{
    static const char *const texts[] = {
        "", " ", "5", "{},{}", "{}]", "{}],[1", "{} x", "[1", "{\"a", "[\"\\", " {}\r\n", "[[]]",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        sweep(texts[i]);
}

int main(void)
{
    heap_watch_json();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_of_any_length_is_whole_or_an_error),
        cmocka_unit_test(only_one_object_or_array_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
