/* The commands of docs/getting-started.md, and the recipes that need no database. */
#include "page.h"

#include "support/ledger.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Programs in the folder come before the system's. */
static process *run_in(const fixture *store, const char *folder, const char *script, words settings)
{
    return start_with_nk(
        store, WORDS("env", "--chdir", folder, "bash", "-ec", text("PATH=$PWD:$PATH\n%s", script)),
        concatenate(settings, WORDS("AWS_MAX_ATTEMPTS=2")));
}

static void put_file(const char *folder, const char *name, const char *content)
{
    write_file(text("%s/%s", folder, name), content, strlen(content));
}

static const char *content_of(const char *folder, const char *name)
{
    const char *content = read_file(text("%s/%s", folder, name), NULL);
    check(content, "%s is missing", name);
    return content;
}

static const char *output_of_step(const fixture *store, const char *folder, const char *heading)
{
    process *step =
        run_in(store, folder, page_block(store, "getting-started.md", heading, 0), NULL);
    assert_exit(step, 0);
    return process_output(step);
}

static void the_first_steps_do_what_the_page_says(const fixture *store)
{
    const char *folder = scratch_folder();
    assert_contains(output_of_step(store, folder, "Upload, and upload again"),
                    "committed (replayed)");
    assert_string_equal(content_of(folder, "store/42.txt"), "three widgets\n");
    assert_contains(output_of_step(store, folder, "Ask what happened"), "committed");
    assert_string_equal(content_of(folder, "copy.txt"), "three widgets\n");
    output_of_step(store, folder, "On S3");
    assert_published_once(store, "2026/42.txt", file_with("three widgets\n"));
}

static void a_dataset_is_read_whole_or_not_at_all(const fixture *store)
{
    const char *writer = scratch_folder(), *reader = scratch_folder();
    const char *publish = recipe(store, "A dataset", 0), *fetch = recipe(store, "A dataset", 1);
    words run = WORDS("run=7");
    put_file(writer, "out/day=1/part-0.csv", "monday");
    put_file(writer, "out/day=1/.part-0.csv.crc", "noise");
    put_file(writer, "out/day=2/part-0.csv", "tuesday");
    proxy *proxy = proxy_start(store);
    /* The first Complete is that of _STARTED. */
    proxy_on(proxy, STEP_COMPLETE, 2, (fault){DROP_REQUEST, .afterwards = DROP_REQUEST});
    assert_exit(run_in(through(proxy), writer, publish, run), 76);
    assert_null(store_get(store, "sales/7/_SUCCESS", NULL));
    assert_exit(run_in(store, reader, fetch, run), 1);
    assert_string_equal(list_tree(reader), "");

    for (int again = 0; again < 2; again++)
        assert_exit(run_in(store, writer, publish, run), 0);
    assert_int_equal(store_count_versions(store, "sales/7/_SUCCESS"), 1);
    assert_published_once(store, "sales/7/day=1/part-0.csv", file_with("monday"));
    assert_exit(run_in(store, reader, fetch, run), 0);
    assert_lacks(list_tree(reader), ".crc");
    assert_string_equal(content_of(reader, "sales/day=1/part-0.csv"), "monday");
    assert_string_equal(content_of(reader, "sales/day=2/part-0.csv"), "tuesday");
}

/* Cron's daemon needs root and whole minutes. This runs a job as it would: with sh, in the home
 * folder, and with the table's variables. The home folder stands in for /usr/local/bin. */
static process *run_job(const fixture *store, const char *home, const char *program)
{
    words settings = NULL;
    char *rest = text("%s", recipe(store, "Cron", 1));
    for (char *line; (line = strtok_r(rest, "\n", &rest));) {
        const char *local = "PATH=/usr/local/bin:";
        int times = 0;
        sscanf(line, "%*[0-9*] %*[0-9*] %*[0-9*] %*[0-9*] %*[0-9*] %n", &times);
        check(!strchr(line, '%'), "Cron would cut this line at the percent sign: %s", line);
        if (strstr(line, local) == line)
            line = text("PATH=%s:%s", home, line + strlen(local));
        if (!times)
            settings = concatenate(settings, WORDS(line));
        else if (strstr(line, program))
            return process_start(WORDS("env", "--chdir", home, "/bin/sh", "-c", line + times),
                                 concatenate(settings, WORDS(endpoint_setting(store))));
    }
    fail_at(__FILE__, __LINE__, "No job runs %s", program);
}

static void assert_sends_no_mail(process *job)
{
    assert_exit(job, 0);
    assert_string_equal(text("%s%s", process_output(job), process_errors(job)), "");
}

static const char *yesterday(void)
{
    const time_t day = 24 * 60 * 60;
    /* The date must not change during the test. */
    wait_until(time(NULL) % day < day - 60);
    time_t then = time(NULL) - day;
    char date[16];
    require(strftime(date, sizeof date, "%F", gmtime(&then)) > 0);
    return text("%s", date);
}

static void cron_publishes_one_whole_report_a_day(const fixture *store)
{
    const char *home = scratch_folder(), *day = yesterday(), *name = text("sales/%s.csv", day);
    require(symlink(NK_COMMAND_FOLDER "/nk", text("%s/nk", home)) == 0);
    write_script(home, "publish-sales", recipe(store, "Cron", 0));
    write_script(home, "sales-report", "#!/bin/sh\necho half; exit 1\n");
    process *failed = run_job(store, home, "publish-sales");
    assert_exit(failed, 64);
    assert_contains(process_errors(failed), "source_failed");
    assert_unpublished(store, name);

    write_script(home, "sales-report", "#!/bin/sh\necho \"$1\" >>runs; cat runs\n");
    for (int hour = 0; hour < 2; hour++)
        assert_sends_no_mail(run_job(store, home, "publish-sales"));
    assert_string_equal(content_of(home, "runs"), text("%s\n", day));
    assert_published_once(store, name, text("%s/runs", home));

    die_at_complete(store, file_with("content"), false);
    assert_sends_no_mail(run_job(store, home, "reap"));
    assert_published_once(store, NAME, file_with("content"));
}

/* Its sleep notes each pause, and lasts until the file "go" is there. */
static process *start_release(const fixture *store, const char *folder, const char *content)
{
    put_file(folder, "app.tar.gz", content);
    put_file(folder, "pauses", "");
    write_script(folder, "sleep",
                 "#!/bin/sh\necho $1 >>pauses\n"
                 "until [ $1 = 0 ] || [ -e go ] || [ ! -e pauses ]; do /bin/sleep 0.02; done\n");
    return run_in(store, folder, recipe(store, "CI", 0), WORDS("version=1.2"));
}

static void ci_retries_a_lost_reply_and_refuses_other_bytes(const fixture *store)
{
    const char *folder = scratch_folder();
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_COMPLETE, 1, (fault){DROP_REPLY, .afterwards = DROP_REQUEST});
    process *step = start_release(through(proxy), folder, "built");
    wait_until(equal(content_of(folder, "pauses"), "0\n10\n"));
    assert_contains(process_errors(step), "OutcomeUnknown");
    proxy_heal(proxy);
    put_file(folder, "go", "");
    assert_exit(step, 0);

    assert_exit(start_release(store, folder, "built"), 0);
    step = start_release(store, folder, "built again");
    assert_exit(step, 64);
    assert_contains(process_errors(step), "key_reused");
    assert_string_equal(content_of(folder, "pauses"), "0\n");
    assert_published_once(store, "app-1.2.tar.gz", file_with("built"));
}

static void ci_fails_when_an_outage_outlasts_its_retries(const fixture *store)
{
    const char *folder = scratch_folder();
    fixture down = *store;
    down.port = closed_port();
    put_file(folder, "go", "");
    assert_exit(start_release(&down, folder, "built"), 75);
    assert_string_equal(content_of(folder, "pauses"), "0\n10\n60\n");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_S3(the_first_steps_do_what_the_page_says),
        ON_S3(a_dataset_is_read_whole_or_not_at_all),
        ON_S3(cron_publishes_one_whole_report_a_day),
        ON_S3(ci_retries_a_lost_reply_and_refuses_other_bytes),
        ON_S3(ci_fails_when_an_outage_outlasts_its_retries),
    };
    return RUN_TESTS(tests, argv);
}
