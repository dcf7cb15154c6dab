/* Content types by extension, from a mime.types file. Each line has a type and then its
 * extensions, and "#" begins a comment. */
#include "output.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define BOM "\xef\xbb\xbf"

static char *in_lower_case(char *text)
{
    for (char *next = text; *next; next++)
        *next = (char)tolower((unsigned char)*next);
    return text;
}

/* Anything else could be refused as a header, and so fail an upload that never asked for it. */
static bool is_type(const char *word)
{
    for (const char *next = word; *next; next++)
        if (*next <= ' ' || *next > '~')
            return false;
    return strchr(word, '/') != NULL;
}

/* A later line wins. */
static void add_line(json_t *types, char *line)
{
    line[strcspn(line, "#")] = '\0';
    const char *type = strtok_r(line, BLANKS, &line);
    if (!type || !is_type(type))
        return;
    for (char *extension; (extension = strtok_r(NULL, BLANKS, &line));)
        json_object_set_new(types, in_lower_case(extension), json_string(type));
}

static json_t *read_types(void)
{
    const char *path = getenv("NK_MIME_TYPES");
    path = path && *path ? path : "/etc/mime.types";
    json_t *types = json_object();
    FILE *file = fopen(path, "re");
    char *text = NULL;
    ssize_t length = file ? getdelim(&text, &(size_t){0}, '\0', file) : -1;
    if (file ? ferror(file) : errno != ENOENT) {
        print_note("no content types, since %s cannot be read: %s", path, strerror(errno));
    } else if (length > 0 && text[length - 1] == '\0') {
        print_note("no content types, since %s is not UTF-8 text", path);
    } else if (length > 0) {
        char *rest = text + (strncmp(text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0);
        while (rest)
            add_line(types, strsep(&rest, "\r\n"));
    }
    free(text);
    if (file)
        fclose(file);
    return types;
}

const char *guess_type(const arguments *given, const char *name)
{
    static json_t *types;
    if (!name || !is_on_a_server(given) || given->object.content_type)
        return NULL;
    char lower[PATH_MAX];
    snprintf(lower, sizeof lower, "%s", basename(name));
    /* The longest extension comes first. A dot that begins a name begins none. */
    const char *dot = in_lower_case(lower) + strspn(lower, ".");
    while ((dot = strchr(dot, '.'))) {
        types = types ? types : read_types();
        const char *type = json_string_value(json_object_get(types, ++dot));
        if (type)
            return type;
    }
    return NULL;
}
