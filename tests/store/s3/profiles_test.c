/* The shared config and credentials files: the AWS SDKs' common cases, and files as people save. */
#include "http/check.h"
#include "store/environment.h"

#include "store/s3/settings.h"

#include <stdlib.h>
#include <unistd.h>

#define VECTORS NK_SOURCE_DIR "/../shared/vectors/profiles/"

static const char *string_at(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static json_t *load_cases(const char *path)
{
    json_t *file = json_load_file(path, 0, NULL);
    json_t *cases = json_incref(json_object_get(file, "tests"));
    json_decref(file);
    if (!cases) {
        print_message("skipped: there is no %s\n", path);
        skip();
    }
    return cases;
}

static nk_error *parse(nk_profiles *profiles, nk_profile_file file, const char *text)
{
    char *copy = strdup(text ? text : "");
    nk_error *error = nk_profiles_parse(profiles, file, copy);
    free(copy);
    return error;
}

/* The cases' wording of each fault, and ours. */
static const char *our_words(const char *theirs)
{
    static const char *const words[][2] = {
        {"end with ']'", "end with ']'"},
        {"Expected a profile definition", "before any section"},
        {"Expected a property definition", "continues no setting"},
        {"did not have a name", "has no name"},
        {"Expected an '='", "needs '='"},
    };
    for (size_t i = 0; i < NK_COUNT(words); i++)
        if (strstr(theirs, words[i][0]))
            return words[i][1];
    return theirs;
}

static void check_parser_case(const json_t *test)
{
    const json_t *input = json_object_get(test, "input"), *output = json_object_get(test, "output");
    nk_profiles read = {0};
    nk_error *error = parse(&read, NK_CONFIG_FILE, string_at(input, "configFile"));
    if (!error)
        error = parse(&read, NK_CREDENTIALS_FILE, string_at(input, "credentialsFile"));
    const char *fault = string_at(output, "errorContaining");
    const json_t *wanted = json_object_get(json_object_get(output, "config"), "profiles");
    if (fault)
        assert_contains(error ? nk_error_message(error) : NULL, our_words(fault));
    else if (error ||
             !(read.profiles ? json_equal(read.profiles, wanted) : !json_object_size(wanted)))
        fail_msg("misread: %s", string_at(test, "name"));
    nk_error_free(error);
    nk_profiles_clear(&read);
}

/* The AWS CLI reads what these cases ignore or refuse, and nk sides with it. */
static bool contradicts_the_cli(const json_t *test)
{
    static const char *const names[] = {
        "Profile names support alphanumeric characters and - / . % @ _ : +",
        "Property definitions must contain an equals sign.",
        "Invalid profile names are ignored.",
        "Credentials profiles with prefix are ignored.",
        "profile name with extra whitespace in credentials",
    };
    for (size_t i = 0; i < NK_COUNT(names); i++)
        if (nk_same(string_at(test, "name"), names[i]))
            return true;
    return false;
}

static void the_common_parser_cases_pass(void **state)
{
    json_t *cases = load_cases(VECTORS "profile-parser-tests.json"), *test;
    size_t index;
    json_array_foreach (cases, index, test)
        if (!contradicts_the_cli(test))
            check_parser_case(test);
    assert_int_equal(index, 65);
    json_decref(cases);
}

static void check_location_case(const json_t *test)
{
    const char *name, *profile = string_at(test, "profile");
    json_t *value;
    assert_int_equal(reset_environment(NULL), 0);
    json_object_foreach (json_object_get(test, "environment"), name, value)
        setenv(name, json_string_value(value), 1);
    nk_settings settings = {0};
    /* The files do not exist, so neither does a profile that is named. */
    nk_error_free(nk_settings_load(&settings, &(nk_s3_options){0}));
    assert_string_equal(settings.paths[NK_CONFIG_FILE], string_at(test, "configLocation"));
    assert_string_equal(settings.paths[NK_CREDENTIALS_FILE],
                        string_at(test, "credentialsLocation"));
    assert_string_equal(settings.profile_name, profile ? profile : "default");
    nk_settings_clear(&settings);
}

static void the_common_location_cases_for_linux_pass(void **state)
{
    json_t *cases = load_cases(VECTORS "file-location-tests.json"), *test;
    size_t index, checked = 0;
    json_array_foreach (cases, index, test) {
        if (nk_same(string_at(test, "platform"), "linux")) {
            check_location_case(test);
            checked++;
        }
    }
    assert_int_equal(checked, 4);
    json_decref(cases);
}

static void files_are_read_as_people_save_them(void **state)
{
    static const char *const files[] = {
        "\xEF\xBB\xBF[default]\r\na = 1\r\nb = 2\r\n",
        "[default]\ra = 1\rb = 2\r",
        "  [default]  \n  a = 1\n  b = 2",
        "[default]\na = 1\n b = 2",
        "[default]\na = 1\n  # b = 3\nb = 2 ; two",
        "[profile x]\nc = 3\n [default]\n\ta\t=\t1\n\n\tb=2",
        "[default]\na = \"1\"\nb = '2' # two",
        "[Default]\nA = 1\nB = 2",
        "[PROFILE  default]\na = 1\nb = 2",
        "[default]\na\u00A0=\u00A01\u00A0\nb = 2",
    };
    for (size_t i = 0; i < NK_COUNT(files); i++) {
        nk_profiles read = {0};
        assert_null(parse(&read, NK_CONFIG_FILE, files[i]));
        const json_t *profile = nk_profile(&read, "default");
        assert_int_equal(json_object_size(profile), 2);
        assert_string_equal(nk_property(profile, "a"), "1");
        assert_string_equal(nk_property(profile, "b"), "2");
        nk_profiles_clear(&read);
    }
}

static void what_the_aws_cli_reads_is_read_alike(void **state)
{
    static const struct {
        nk_profile_file file;
        const char *text, *profile, *value;
    } cases[] = {
        {NK_CREDENTIALS_FILE, "[Night Backup]\na = 1", "Night Backup", "1"},
        {NK_CREDENTIALS_FILE, "[team #2; Zürich [old]] # [x]\na = 1", "team #2; Zürich [old]", "1"},
        {NK_CREDENTIALS_FILE, "[profile p]\na = 1", "profile p", "1"},
        {NK_CONFIG_FILE, "[profile \"Night Backup\"]\na = 1", "Night Backup", "1"},
        {NK_CONFIG_FILE, "[profile 'a \"b\\']\na = 1", "a \"b\\", "1"},
        {NK_CONFIG_FILE, "[profile a\\ b\"\\\"\\c\"]\na = 1", "a b\"\\c", "1"},
        {NK_CONFIG_FILE, "[profile a!b=c,d]\na = 1", "a!b=c,d", "1"},
        {NK_CONFIG_FILE, "[profile a b]\na = 1", "a b", NULL},
        {NK_CONFIG_FILE, "[profile \"a]\na = 1", "a", NULL},
        {NK_CONFIG_FILE, "[profile p] the old one\na = 1", "p", "1"},
        {NK_CONFIG_FILE, "[profile p]\na: http://h/?b=c", "p", "http://h/?b=c"},
        {NK_CONFIG_FILE, "[profile p]\na = sh -c 'x ; y # z'", "p", "sh -c 'x ; y # z'"},
        {NK_CONFIG_FILE, "[profile p]\n[DEFAULT]\na = 1", "p", "1"},
        {NK_CONFIG_FILE, "[DEFAULT]\na = 1\n[default]\nb = 2", "default", "1"},
        {NK_CREDENTIALS_FILE, "[DEFAULT]\na = 1\n[p]\na = 2", "p", "2"},
        {NK_CREDENTIALS_FILE, "[default]\na = 1\n[p]", "p", NULL},
    };
    for (size_t i = 0; i < NK_COUNT(cases); i++) {
        nk_profiles read = {0};
        assert_null(parse(&read, cases[i].file, cases[i].text));
        const char *value = nk_property(nk_profile(&read, cases[i].profile), "a");
        if (value != cases[i].value && !nk_same(value, cases[i].value))
            fail_msg("misread: %s", cases[i].text);
        nk_profiles_clear(&read);
    }
}

static void variables_in_a_files_path_are_expanded(void **state)
{
    assert_int_equal(reset_environment(NULL), 0);
    setenv("A", "/dev/null", 1);
    setenv("AWS_CONFIG_FILE", "$A/${A}x/$UNSET/${A/$", 1);
    nk_settings settings = {0};
    assert_null(nk_settings_load(&settings, &(nk_s3_options){0}));
    assert_string_equal(settings.paths[NK_CONFIG_FILE], "/dev/null//dev/nullx/$UNSET/${A/$");
    nk_settings_clear(&settings);
}

static void a_command_keeps_its_quotes(void **state)
{
    nk_profiles read = {0};
    assert_null(parse(&read, NK_CONFIG_FILE, "[default]\ncredential_process = \"a b\""));
    assert_string_equal(nk_property(nk_profile(&read, "default"), "credential_process"), "\"a b\"");
    nk_profiles_clear(&read);
}

static void utf_16_is_named(void **state)
{
    char *path = (char *)scratch_file("wide", "\xFF\xFE[");
    assert_int_equal(truncate(path, 4), 0);
    nk_profiles read = {0};
    nk_error *error = nk_profiles_read(&read, (char *[]){path, NULL});
    assert_contains(error ? nk_error_message(error) : NULL, "save it as UTF-8");
    nk_error_free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_common_parser_cases_pass),
        cmocka_unit_test(the_common_location_cases_for_linux_pass),
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(what_the_aws_cli_reads_is_read_alike),
        cmocka_unit_test(variables_in_a_files_path_are_expanded),
        cmocka_unit_test(a_command_keeps_its_quotes),
        cmocka_unit_test(utf_16_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
