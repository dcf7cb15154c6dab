/* Short of memory, jansson may blame the text, or drop a byte of it and succeed. Only errno tells,
 * and jansson clears that at each number. So it is given one byte at a time, with a look between.
 */
#include "base/json.h"

#include <errno.h>

typedef struct reader {
    const char *next, *end;
    bool no_memory;
} reader;

static size_t give_byte(void *buffer, size_t capacity, void *context)
{
    reader *self = context;
    self->no_memory |= errno == ENOMEM;
    if (self->no_memory || self->next == self->end)
        return 0;
    *(char *)buffer = *self->next++;
    return 1;
}

bool nk_json_parse(json_t **json, const char *text, size_t length, size_t flags,
                   json_error_t *fault)
{
    reader source = {text, .end = text + length};
    errno = 0;
    *json = json_load_callback(give_byte, &source, flags, fault);
    if (!source.no_memory && errno != ENOMEM)
        return true;
    json_decref(*json);
    *json = NULL;
    return false;
}
