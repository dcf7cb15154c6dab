/* Commands and settings that are wrong in some small way, and their valid neighbours. */
#include "support/midway.h"
#include "support/shell.h"

/* The script starts in a folder with "file", "folder/file" and "empty", and NK_STORE is set. */
static process *run(const fixture *store, const char *script)
{
    describe_case(script);
    return start_shell(store,
                       text("cd \"$1\"; export NK_STORE=$2; mkdir folder empty; echo content >file;"
                            "cp file folder\n%s",
                            script),
                       WORDS(scratch_folder(), store->url));
}

typedef struct trial {
    const char *script, *phrase;
} trial;

static void assert_all_refused(const fixture *store, const trial *trials, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        process *command = run(store, trials[i].script);
        assert_exit(command, 64);
        assert_contains(process_errors(command), trials[i].phrase);
    }
    assert_string_equal(store_list(store), "");
}

static void a_wrong_word_is_named(const fixture *store)
{
    const trial trials[] = {
        {"nk upload file --key k --overwrite=yes", "--overwrite takes no value"},
        {"nk upload file --key k --key l", "--key is given twice"},
        {"nk upload file --key k --tag colour", "is not NAME=VALUE"},
        {"nk upload file --key k --tag =red", "is not NAME=VALUE"},
        {"nk upload file --key k --tag=t{1..1000}=x", "is one too many"},
        {"nk upload folder --key k --exclude={0..1024}", "is one too many"},
        {"nk upload file --key k --sse rot13", "is neither s3 nor kms nor dsse"},
        {"nk upload file --key k --lock-mode tight", "is neither governance nor compliance"},
        {"nk upload file --key k --size many", "is not a size"},
        {"nk upload file --key k --size 1k2", "is not a size"},
        {"nk upload file --key k --concurrency 1.5", "is not a whole number"},
        {"nk upload file --key k --an-option-that-is-longer-than-any-real-one", "has no option"},
        {"nk list everything", "nk list does not expect \"everything\""},
        {"NK_STORE= nk list", "nk list needs --store"},
        {"nk abort --key ''", "invalid_key"},
        {"nk forget --key ''", "invalid_key"},
        {"nk commit --key ''", "invalid_key"},
    };
    assert_all_refused(store, trials, COUNT(trials));
}

static void an_option_that_does_not_suit_the_source_is_refused(const fixture *store)
{
    const trial trials[] = {
        {"nk upload folder --key ''", "the key is empty"},
        {"nk upload folder --key k --concurrency 257", "the limit is 256"},
        {"nk upload folder --key k --if-match abc", "--if-match is for one object"},
        {"nk upload folder --key k --set --name /", "--set needs a prefix"},
        {"echo | nk upload - --key k --name n --until-eof --no-ledger", "not a stream"},
        {"nk upload - --key k <file", "standard input has no name"},
        {"nk upload <(echo) --key k --until-eof", "a stream has no name"},
        {"nk upload --exec --key k --name n --quiet -- true", "a command's output is not one"},
        {"nk upload /dev/fd/7 --key k 7>>file", "/dev/fd/7 is closed"},
        {"nk get /dev/fd/7 --key k 7<file", "/dev/fd/7 is closed"},
        {"nk get /dev/fd/77 --key k", "/dev/fd/77 is closed"},
    };
    assert_all_refused(store, trials, COUNT(trials));
}

static void a_customer_key_has_to_be_whole(const fixture *store)
{
    const char *upload = "nk upload file --key k --sse-c-key-file key", *why = "holds neither";
    const trial trials[] = {
        {upload, "cannot read key"},
        {text("echo short >key; %s", upload), why},
        {text("echo %s= more >key; %s", repeated('A', 43), upload), why},
        {text("echo %s >key; %s", repeated('A', 44), upload), why},
        {text("echo %s= >key; %s", repeated('_', 43), upload), why},
    };
    assert_all_refused(store, trials, COUNT(trials));
}

static void a_wrong_setting_for_s3_is_named(const fixture *store)
{
    const char *token = "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY;"
                        "export AWS_ROLE_ARN=arn:aws:iam::1:role/r AWS_WEB_IDENTITY_TOKEN_FILE";
    const trial trials[] = {
        {text("nk list --store s3://%s", repeated('b', 256)), "bucket"},
        {text("AWS_REGION=%s nk list", repeated('r', 200)), "AWS_REGION"},
        {"nk list --expected-bucket-owner ''", "is not an account id"},
        {"AWS_SESSION_TOKEN=$'a\\xc2\\xa0b' nk list", "beyond ASCII"},
        {"printf '[default]\\ns3 =\\n  addressing_style = sideways\\n' >config;"
         "AWS_CONFIG_FILE=config nk list",
         "give auto, path or virtual"},
        {"echo '[default' >config; AWS_CONFIG_FILE=config nk list", "must end with ']'"},
        {"printf '[default]\\n= x' >config; AWS_CONFIG_FILE=config nk list", "has no name"},
        {"printf '[default]\\n x' >config; AWS_CONFIG_FILE=config nk list", "continues no setting"},
        {"truncate -s 5M config; AWS_CONFIG_FILE=config nk list", "is larger than 4 MiB"},
        {text("%s=folder; nk list", token), "folder is not a regular file"},
        {text("%s=blank; echo >blank; nk list", token), "blank is empty"},
    };
    assert_all_refused(store, trials, COUNT(trials));
}

static void assert_sent_with(const fixture *store, const char *options, const char *header,
                             const char *value)
{
    proxy *proxy = proxy_start(store);
    proxy_on(proxy, STEP_CREATE, EVERY,
             (fault){PLAY_REPLY, .reply = canned_error(403, "AccessDenied")});
    assert_exit(run(through(proxy), text("nk upload file --key k %s", options)), 64);
    require(has_header(proxy_find(proxy, STEP_CREATE, 1), header, value));
}

static void options_may_be_spelt_as_s3_spells_them(const fixture *store)
{
    assert_exit(run(store, "nk upload file --key first --name first"), 0);
    assert_sent_with(store, "--sse AES256", "x-amz-server-side-encryption", "AES256");
    assert_sent_with(store, "--sse aws:kms", "x-amz-server-side-encryption", "aws:kms\r");
    assert_sent_with(store, "--sse aws:kms:dsse", "x-amz-server-side-encryption", "aws:kms:dsse");
    assert_sent_with(store, "--lock-mode GOVERNANCE --retain-until 2099-01-01T00:00:00Z",
                     "x-amz-object-lock-mode", "GOVERNANCE");
}

static void an_odd_command_that_is_valid_is_obeyed(const fixture *store)
{
    const trial trials[] = {
        {"nk -h", "reconcile"},
        {"nk upload -h", "Usage: nk upload"},
        {"nk upload file --key --not-an-option", "key \"--not-an-option\""},
        {"nk upload empty --key e 2>&1", "empty holds no files"},
        {"nk upload folder --key f --dry-run", "key \"f/file\" would publish \"file\""},
        {"nk upload folder --key f --exclude file 2>&1", "0 of the 0 files"},
        {"nk list --metrics missing/metrics 2>&1", "cannot write the metrics"},
        {"nk list --metrics /dev/full 2>&1", "cannot write the metrics"},
    };
    for (size_t i = 0; i < COUNT(trials); i++) {
        process *command = run(store, trials[i].script);
        assert_exit(command, 0);
        assert_contains(process_output(command), trials[i].phrase);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_DIRECTORY(a_wrong_word_is_named),
        ON_DIRECTORY(an_option_that_does_not_suit_the_source_is_refused),
        ON_S3(a_customer_key_has_to_be_whole),
        ON_S3(a_wrong_setting_for_s3_is_named),
        ON_S3(options_may_be_spelt_as_s3_spells_them),
        ON_DIRECTORY(an_odd_command_that_is_valid_is_obeyed),
    };
    return RUN_TESTS(tests, argv);
}
