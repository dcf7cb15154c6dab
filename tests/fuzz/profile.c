/* The AWS tools' config and credentials files. The input is read as each. */
#include "fuzz.h"

#include "store/s3/profiles.h"

#include <stdio.h>

/* `*bad_line` is 0 if the text is accepted. */
static nk_profiles parse(nk_profile_file file, const char *text, unsigned long *bad_line)
{
    nk_profiles profiles = {0};
    SCOPED char *copy = formatted("%s", text);
    nk_error *error = nk_profiles_parse(&profiles, file, copy);
    *bad_line = 0;
    if (error) {
        demand(nk_starts_with(nk_error_message(error), "line "));
        *bad_line = strtoul(nk_error_message(error) + strlen("line "), NULL, 10);
        demand(*bad_line > 0 && refused(error, NK_REASON_INVALID_OPTION));
    }
    return profiles;
}

static bool are_equal(const json_t *left, const json_t *right)
{
    return left == right || json_equal(left, right);
}

static char *as_saved_on_windows(const char *text)
{
    nk_text saved = {0};
    nk_text_add(&saved, nk_starts_with(text, "\uFEFF") ? "" : "\uFEFF");
    for (const char *next = text; *next; next++) {
        if (*next == '\n' && (next == text || next[-1] != '\r'))
            nk_text_add(&saved, "\r");
        nk_text_add_bytes(&saved, next, 1);
    }
    return nk_text_take(&saved);
}

static void check_round_trip(const char *name, const char *value)
{
    const char *quote = !strchr(value, '"') ? "\"" : !strchr(value, '\'') ? "'" : "";
    if (nk_same(name, "credential_process"))
        quote = "";
    SCOPED char *text = formatted("[again]\n%s=%s%s%s\n", name, quote, value, quote);
    unsigned long bad_line;
    nk_profiles again = parse(NK_CREDENTIALS_FILE, text, &bad_line);
    demand(bad_line == 0);
    demand(nk_same(json_string_value(json_object_get(nk_profile(&again, "again"), name)), value));
    nk_profiles_clear(&again);
}

static void check_settings(json_t *section)
{
    const char *name;
    json_t *value;
    json_object_foreach (section, name, value) {
        demand(is_printable(name) && !strchr(json_string_value(value), '\r'));
        if (strchr(json_string_value(value), '\n')) {
            json_t *nested = nk_nested_section(section, name);
            demand(nested);
            check_settings(nested);
            nk_json_wipe_and_free(nested);
        } else {
            check_round_trip(name, json_string_value(value));
        }
    }
}

static void check_sections(json_t *sections)
{
    const char *name;
    json_t *section;
    json_object_foreach (sections, name, section) {
        /* As in the AWS CLI, a profile may have any name that fits on its line. */
        demand(*name && !strpbrk(name, "\r\n"));
        check_settings(section);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED char *text = string_of(data, size);
    SCOPED char *saved = as_saved_on_windows(text);
    for (nk_profile_file file = 0; file < NK_PROFILE_FILE_COUNT; file++) {
        unsigned long bad_line, saved_bad_line;
        nk_profiles read = parse(file, text, &bad_line);
        nk_profiles same = parse(file, saved, &saved_bad_line);
        demand(bad_line == saved_bad_line);
        demand(are_equal(read.profiles, same.profiles) && are_equal(read.services, same.services));
        check_sections(read.profiles);
        check_sections(read.services);
        nk_profiles_clear(&read);
        nk_profiles_clear(&same);
    }
    return 0;
}
