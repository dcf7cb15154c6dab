/* The format is INI, as the AWS SDKs' common test cases fix it, and with what the AWS CLI takes
 * beyond them: any name for a profile, "name: value", and [DEFAULT]. Where those leave room, it is
 * read as the writer must have meant it: an indented header or "name = value" is one all the same.
 */
#include "store/s3/profiles.h"

#include "http/syntax.h"

#include <curl/curl.h>
#include <sys/stat.h>

#define NO_BREAK_SPACE "\xC2\xA0"
#define NAME_CHARACTERS NK_LETTERS_AND_DIGITS "_-/.%@:+"

enum {
    /* Each line copies the value so far, so that no copy of a secret is left unwiped. */
    MAX_VALUE_LINES = 256
};

typedef struct parser {
    nk_profiles *profiles;
    nk_profile_file file;
    json_t *bare_default; /* A config file's [default], which [profile default] hides. */
    json_t *sections;     /* An array of those in this file. */
    json_t *inherited;    /* Its [DEFAULT], which they all fall back on. */
    bool in_section, no_memory;
    json_t *section;      /* NULL in one that is ignored. */
    const char *property; /* The last one of the section, or NULL. */
    size_t indent, lines; /* Of that property. */
    bool nests;           /* Its own line had no value. */
} parser;

/* Text that is pasted from a web page brings no-break spaces with it. */
static size_t blank_length(const char *text)
{
    if (*text == ' ' || *text == '\t')
        return 1;
    return nk_starts_with(text, NO_BREAK_SPACE) ? strlen(NO_BREAK_SPACE) : 0;
}

static char *skip_blanks(char *text)
{
    while (blank_length(text) > 0)
        text += blank_length(text);
    return text;
}

static char *trim(char *text)
{
    text = skip_blanks(text);
    char *end = text;
    for (char *rest = text; *rest; rest = skip_blanks(end))
        end = rest + 1;
    *end = '\0';
    return text;
}

static bool is_comment(const char *text)
{
    return *text == '#' || *text == ';';
}

/* Within a value, a comment begins only after a blank, and not between quotes. */
static void cut_comment(char *line)
{
    for (; *line; line++) {
        char *closing = *line == '"' || *line == '\'' ? strchr(line + 1, *line) : NULL;
        if (closing) {
            line = closing;
        } else if (blank_length(line) > 0 && is_comment(line + blank_length(line))) {
            *line = '\0';
            return;
        }
    }
}

/* Quotes around a value are a shell's habit, and no part of a key or a region. */
static char *unquote(char *value)
{
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (!end || end[1])
        return value;
    *end = '\0';
    return value + 1;
}

static bool is_name(const char *text)
{
    return *text && nk_consists_of(text, NAME_CHARACTERS);
}

/* Takes the quotes and the backslashes out, as a shell does. NULL unless it is one word. */
static char *as_one_word(char *text)
{
    char *out = text, quote = '\0';
    for (const char *in = text; *in; in++) {
        bool escapes =
            *in == '\\' && (quote ? quote == '"' && in[1] && strchr("\"\\", in[1]) : in[1]);
        if (escapes)
            *out++ = *++in;
        else if (quote ? *in == quote : *in == '"' || *in == '\'')
            quote = (char)(quote ? '\0' : *in);
        else if (!quote && (*in == ' ' || *in == '\t'))
            return NULL;
        else
            *out++ = *in;
    }
    *out = '\0';
    return quote ? NULL : text;
}

/* The word that follows `keyword` and a blank, or NULL. */
static char *after_keyword(char *header, const char *keyword)
{
    size_t length = strlen(keyword);
    bool matches = curl_strnequal(header, keyword, length) && blank_length(header + length) > 0;
    return matches ? as_one_word(skip_blanks(header + length)) : NULL;
}

static json_t *member_object(parser *self, json_t **parent, const char *name)
{
    if (!*parent)
        *parent = json_object();
    if (!json_object_get(*parent, name))
        self->no_memory |= json_object_set_new_nocheck(*parent, name, json_object()) != 0;
    return json_object_get(*parent, name);
}

static json_t *open_section(parser *self, char *header)
{
    json_t **sections = &self->profiles->profiles;
    const char *name = header;
    if (self->file == NK_CONFIG_FILE && curl_strequal(header, "default")) {
        sections = &self->bare_default;
    } else if (self->file == NK_CONFIG_FILE) {
        name = after_keyword(header, "services");
        if (name)
            sections = &self->profiles->services;
        else
            name = after_keyword(header, "profile");
    }
    if (!name || !*name)
        return NULL;
    json_t *section = member_object(self, sections, name);
    if (nk_same(header, "DEFAULT"))
        self->inherited = section;
    if (!self->sections)
        self->sections = json_array();
    self->no_memory |= json_array_append(self->sections, section) != 0;
    return section;
}

static const char *read_header(parser *self, char *line)
{
    /* A name may hold brackets, and so may a comment. */
    char *end = strchr(line, ']');
    while (end && !is_comment(skip_blanks(end + 1)) && strchr(end + 1, ']'))
        end = strchr(end + 1, ']');
    if (!end)
        return "a section's header must end with ']'";
    *end = '\0';
    self->section = open_section(self, trim(line + 1));
    self->in_section = true;
    self->property = NULL;
    return NULL;
}

static const char *assignment_fault(const char *line, const char *signs)
{
    if (*line && strchr(signs, *line))
        return "a setting has no name";
    return strpbrk(line, signs) ? NULL : "a setting needs '=' after its name";
}

static const char *read_property(parser *self, char *line, size_t indent)
{
    cut_comment(line);
    const char *fault = assignment_fault(line, "=:");
    if (fault)
        return fault;
    char *name = trim(strsep(&line, "=:"));
    char *value = trim(line);
    nk_make_lowercase(name);
    self->property = name;
    self->indent = indent;
    self->lines = 1;
    self->nests = !*value;
    if (!nk_same(name, "credential_process"))
        value = unquote(value);
    if (self->section && is_name(name))
        self->no_memory |= !nk_json_set_secret(self->section, name, value);
    return NULL;
}

static const char *read_continuation(parser *self, char *line)
{
    if (++self->lines > MAX_VALUE_LINES)
        return "a setting has more than 256 lines";
    const char *fault = self->nests ? assignment_fault(line, "=") : NULL;
    const char *before = json_string_value(json_object_get(self->section, self->property));
    if (fault || !before)
        return fault;
    nk_text value = {0};
    nk_text_addf(&value, "%s\n%s", before, trim(line));
    self->no_memory |=
        value.failed || !nk_json_set_secret(self->section, self->property, value.data);
    nk_text_clear(&value);
    return NULL;
}

static bool looks_like_property(char *line)
{
    size_t length = strspn(line, NAME_CHARACTERS);
    return length > 0 && *skip_blanks(line + length) == '=';
}

/* Returns the line's fault, or NULL. */
static const char *read_line(parser *self, char *line)
{
    char *text = skip_blanks(line);
    size_t indent = (size_t)(text - line);
    if (!*text || is_comment(text))
        return NULL;
    if (*text == '[')
        return read_header(self, text);
    if (!self->in_section)
        return "a setting comes before any section's header, such as [default]";
    if (self->property && indent > self->indent && (self->nests || !looks_like_property(text)))
        return read_continuation(self, text);
    if (indent > 0 && !strchr(text, '='))
        return "an indented line continues no setting";
    return read_property(self, text, indent);
}

/* Cuts the first line off `*rest`, whichever system's line break ends it. */
static char *next_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    *rest = end + (nk_starts_with(end, "\r\n") ? 2 : *end != '\0');
    *end = '\0';
    return nk_starts_with(line, NK_BYTE_ORDER_MARK) ? line + strlen(NK_BYTE_ORDER_MARK) : line;
}

static nk_error *read_lines(parser *self, char *text)
{
    for (size_t number = 1; *text && !self->no_memory; number++) {
        const char *fault = read_line(self, next_line(&text));
        if (fault)
            return nk_errorf(NK_REASON_INVALID_OPTION, "line %zu: %s", number, fault);
    }
    return self->no_memory ? nk_no_memory() : NULL;
}

static void inherit_defaults(parser *self)
{
    size_t index;
    const char *name;
    json_t *section, *value;
    json_array_foreach (self->sections, index, section)
        json_object_foreach (self->inherited, name, value)
            if (!json_object_get(section, name))
                self->no_memory |= !nk_json_set_secret(section, name, json_string_value(value));
    json_decref(self->sections);
}

static void adopt_bare_default(parser *self)
{
    if (json_object_get(self->profiles->profiles, "default"))
        return;
    const char *spelling, *name;
    json_t *section, *value;
    json_object_foreach (self->bare_default, spelling, section) {
        json_t *profile = member_object(self, &self->profiles->profiles, spelling);
        json_object_foreach (section, name, value)
            self->no_memory |= !nk_json_set_secret(profile, name, json_string_value(value));
    }
}

nk_error *nk_profiles_parse(nk_profiles *profiles, nk_profile_file file, char *text)
{
    parser self = {.profiles = profiles, .file = file};
    nk_error *error = read_lines(&self, text);
    inherit_defaults(&self);
    adopt_bare_default(&self);
    nk_json_wipe_and_free(self.bare_default);
    return !error && self.no_memory ? nk_no_memory() : error;
}

static nk_error *read_file(nk_profiles *profiles, nk_profile_file file, const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    nk_text text = {0};
    nk_error *error = nk_read_secret_file(path, NK_REASON_INVALID_OPTION, &text);
    if (!error) {
        error = nk_profiles_parse(profiles, file, text.data);
        error = error ? nk_error_prefix(error, "%s", path) : NULL;
    }
    nk_text_clear(&text);
    return error;
}

nk_error *nk_profiles_read(nk_profiles *profiles, char *const paths[NK_PROFILE_FILE_COUNT])
{
    nk_error *error = read_file(profiles, NK_CONFIG_FILE, paths[NK_CONFIG_FILE]);
    return error ? error : read_file(profiles, NK_CREDENTIALS_FILE, paths[NK_CREDENTIALS_FILE]);
}

void nk_profiles_clear(nk_profiles *profiles)
{
    nk_json_wipe_and_free(profiles->profiles);
    nk_json_wipe_and_free(profiles->services);
    *profiles = (nk_profiles){0};
}

const json_t *nk_profile(const nk_profiles *profiles, const char *name)
{
    const json_t *exact = json_object_get(profiles->profiles, name);
    if (exact || !nk_same(name, "default"))
        return exact;
    /* Otherwise a [Default] would be passed over without a word. */
    const char *spelling;
    json_t *profile;
    json_object_foreach (profiles->profiles, spelling, profile)
        if (curl_strequal(spelling, name))
            return profile;
    return NULL;
}

json_t *nk_nested_section(const json_t *section, const char *name)
{
    parser self = {.section = json_object()};
    char *lines = NULL;
    self.no_memory = !nk_set_string(&lines, nk_property(section, name));
    size_t length = lines ? strlen(lines) : 0;
    /* What is not a setting, such as a value on the name's own line, is no part of the section. */
    for (char *rest = lines; rest && *rest;)
        read_property(&self, next_line(&rest), 0);
    if (lines)
        explicit_bzero(lines, length);
    nk_free(lines);
    if (!self.no_memory)
        return self.section;
    nk_json_wipe_and_free(self.section);
    return NULL;
}
