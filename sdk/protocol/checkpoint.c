#include "protocol/checkpoint.h"

#include "base/text.h"

static bool hash_parts(const nk_parts *parts, char hex[NK_SHA256_HEX_SIZE])
{
    nk_text text = {0};
    for (size_t i = 0; i < parts->count; i++) {
        if (!parts->list[i].etag)
            continue;
        nk_text_add_bytes(&text, parts->list[i].digest.bytes, NK_SHA256_SIZE);
        nk_text_add(&text, parts->list[i].etag);
        nk_text_add(&text, "\n");
    }
    bool hashed = !text.failed && nk_sha256_hex(nk_text_string(&text), text.length, hex);
    nk_text_clear(&text);
    return hashed;
}

json_t *nk_checkpoint_of(const nk_parts *parts)
{
    size_t through = parts->count;
    while (through > 0 && !parts->list[through - 1].etag)
        through--;
    char hex[NK_SHA256_HEX_SIZE];
    json_t *missing = hash_parts(parts, hex) ? json_array() : NULL;
    for (size_t i = 0; missing && i < through; i++) {
        if (!parts->list[i].etag &&
            json_array_append_new(missing, json_integer((json_int_t)i + 1)) != 0) {
            json_decref(missing);
            missing = NULL;
        }
    }
    if (!missing)
        return NULL;
    return json_pack("{sI so ss}", "through", (json_int_t)through, "missing", missing, "sha256",
                     hex);
}

bool nk_checkpoint_has(const json_t *checkpoint, size_t index)
{
    json_int_t number = (json_int_t)index + 1;
    const json_t *missing = json_object_get(checkpoint, "missing");
    for (size_t i = 0; i < json_array_size(missing) && i < NK_MAX_PARTS; i++)
        if (json_integer_value(json_array_get(missing, i)) == number)
            return false;
    return number <= json_integer_value(json_object_get(checkpoint, "through"));
}
