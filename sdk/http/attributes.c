#include "http/attributes.h"

#include "base/options.h"
#include "http/secrets.h"
#include "http/syntax.h"

static nk_error *check_text(const char *what, const char *text)
{
    if (!text)
        return nk_errorf(NK_REASON_INVALID_OPTION, "%s is NULL", what);
    if (nk_has_control_character(text))
        return nk_errorf(NK_REASON_INVALID_OPTION,
                         "%s has a line break or another control character", what);
    return nk_is_utf8(text) ? NULL : nk_errorf(NK_REASON_INVALID_OPTION, "%s is not UTF-8", what);
}

nk_error *nk_add_plain_options(nk_head *head, const nk_plain_option *options, size_t count)
{
    for (const nk_plain_option *option = options; option < options + count; option++) {
        if (!option->value)
            continue;
        nk_error *error = check_text(option->what, option->value);
        if (error)
            return error;
        if (nk_consists_of(option->value, " "))
            return nk_errorf(NK_REASON_INVALID_OPTION, "%s is empty", option->what);
        if (option->is_ascii && !nk_is_ascii(option->value))
            return nk_errorf(NK_REASON_INVALID_OPTION,
                             "%s has a character beyond ASCII, such as a no-break space",
                             option->what);
        nk_head_add_header(head, option->header, option->value);
    }
    return NULL;
}

nk_error *nk_check_pairs(const char *what, const nk_pair *pairs, size_t count, bool ignores_case)
{
    if (count > 0 && !pairs)
        return nk_errorf(NK_REASON_INVALID_OPTION, "the %s list is NULL, but its count is not 0",
                         what);
    for (size_t i = 0; i < count; i++) {
        nk_error *error = check_text("its name", pairs[i].name);
        if (!error && !pairs[i].name[0])
            error = nk_errorf(NK_REASON_INVALID_OPTION, "its name is empty");
        if (!error)
            error = check_text("its value", pairs[i].value);
        for (size_t earlier = 0; !error && earlier < i; earlier++)
            if (nk_same(pairs[earlier].name, pairs[i].name) ||
                (ignores_case && curl_strequal(pairs[earlier].name, pairs[i].name)))
                error = nk_errorf(NK_REASON_INVALID_OPTION, "\"%s\" is given twice", pairs[i].name);
        if (error)
            return nk_error_prefix(error, "%s entry %zu", what, i + 1);
    }
    return NULL;
}

bool nk_survives_as_header(const char *value)
{
    size_t length = strlen(value);
    return nk_is_ascii(value) && (length == 0 || (value[0] != ' ' && value[length - 1] != ' '));
}

nk_error *nk_add_tags(nk_head *head, const char *header, const nk_object_options *options)
{
    nk_error *error = nk_check_pairs("tag", options->tags, options->tag_count, false);
    if (error || options->tag_count == 0)
        return error;
    nk_head sorted = {0};
    for (size_t i = 0; i < options->tag_count; i++)
        nk_head_add_query(&sorted, options->tags[i].name, options->tags[i].value);
    nk_text tags = {0};
    nk_head_write_query(&sorted, &tags);
    nk_head_add_header(head, header, nk_text_string(&tags));
    head->failed |= sorted.failed || tags.failed;
    nk_text_clear(&tags);
    nk_head_clear(&sorted);
    return NULL;
}

static nk_error *write_attributes(const nk_head *head, char **attributes)
{
    if (head->failed)
        return nk_no_memory();
    if (head->headers.count == 0)
        return NULL;
    nk_text text = {0};
    for (size_t i = 0; i < head->headers.count; i++)
        nk_text_addf(&text, "%s:%s\n", head->headers.items[i].name, head->headers.items[i].value);
    *attributes = nk_text_take(&text);
    return *attributes ? NULL : nk_no_memory();
}

nk_error *nk_encode_attributes(const nk_object_options *options, nk_attribute_adder *const *adders,
                               size_t count, char **attributes)
{
    *attributes = NULL;
    nk_object_options known;
    nk_error *error = nk_read_options(&known, sizeof known, options, "nk_object_options");
    nk_head head = {0};
    for (size_t i = 0; !error && i < count; i++)
        error = adders[i](&head, &known);
    if (!error)
        error = write_attributes(&head, attributes);
    nk_head_clear(&head);
    return error;
}

void nk_head_add_attributes(nk_head *head, const char *attributes)
{
    char *lines = NULL;
    head->failed |= !nk_set_string(&lines, attributes);
    for (char *rest = lines; rest && *rest;) {
        const char *name = strsep(&rest, ":");
        nk_head_add_header(head, name, strsep(&rest, "\n"));
    }
    nk_free(lines);
}
