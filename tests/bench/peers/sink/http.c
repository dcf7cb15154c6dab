#include "http.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MAX_KEPT_BODY = 16 * 1024 * 1024
};

void *allocated(void *memory)
{
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

const char *http_field(const request *request, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < request->field_count; i++) {
        const char *field = request->fields[i];
        if (strncasecmp(field, name, length) == 0 && field[length] == ':')
            return field + length + 1 + strspn(field + length + 1, " ");
    }
    return NULL;
}

const char *http_parameter(const request *request, const char *name)
{
    for (const char *at = request->query; *at;) {
        size_t length = strcspn(at, "=&");
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return at + length + (at[length] == '=');
        at += strcspn(at, "&");
        at += *at == '&';
    }
    return NULL;
}

void http_copy_fields(const request *request, const char *prefix, FILE *out)
{
    for (size_t i = 0; i < request->field_count; i++)
        if (strncasecmp(request->fields[i], prefix, strlen(prefix)) == 0)
            fprintf(out, "%s\r\n", request->fields[i]);
}

void http_add_date(FILE *out, const char *name, time_t time)
{
    char date[32];
    strftime(date, sizeof date, "%a, %d %b %Y %T GMT", gmtime_r(&time, &(struct tm){0}));
    fprintf(out, "%s: %s\r\n", name, date);
}

static bool read_fields(connection *client, request *request)
{
    for (; request->field_count < MAX_FIELDS; request->field_count++) {
        char *field = request->fields[request->field_count];
        if (!connection_read_line(client, field, MAX_LINE))
            return false;
        if (!*field)
            return true;
    }
    return false;
}

bool http_read_head(connection *client, request *request)
{
    request->field_count = request->size = 0;
    request->body = NULL;
    if (!connection_read_line(client, request->line, MAX_LINE))
        return false;
    char *rest = request->line;
    request->method = strsep(&rest, " ");
    char *target = strsep(&rest, " ");
    request->path = strsep(&target, "?");
    request->query = target ? target : "";
    return rest && read_fields(client, request);
}

static bool read_bytes(connection *client, request *request, size_t length, bool keep)
{
    size_t start = request->size;
    request->size += length;
    if (!keep)
        return connection_read(client, NULL, length);
    if (length > MAX_KEPT_BODY - start)
        return false;
    request->body = allocated(realloc(request->body, request->size + 1));
    return connection_read(client, request->body + start, length);
}

/* HTTP's chunks and aws-chunked ones have one form. One inside the other is not understood. */
static bool read_chunks(connection *client, request *request, bool keep)
{
    char line[MAX_LINE];
    while (connection_read_line(client, line, sizeof line)) {
        size_t length = strtoul(line, NULL, 16);
        if (length == 0)
            return read_fields(client, request);
        if (!read_bytes(client, request, length, keep) ||
            !connection_read_line(client, line, sizeof ""))
            return false;
    }
    return false;
}

bool http_read_body(connection *client, request *request, bool keep)
{
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    if (http_field(request, "expect") && !connection_write(client, go_on, strlen(go_on)))
        return false;
    const char *decoded = http_field(request, "x-amz-decoded-content-length");
    if (decoded)
        return read_chunks(client, request, keep) && request->size == strtoul(decoded, NULL, 10);
    if (http_field(request, "transfer-encoding"))
        return read_chunks(client, request, keep);
    const char *length = http_field(request, "content-length");
    return read_bytes(client, request, length ? strtoul(length, NULL, 10) : 0, keep);
}

bool http_answer(connection *client, const request *request, handler *handle)
{
    char *head, *body, *message;
    size_t head_size, body_size;
    reply reply = {.status = 200,
                   .head = allocated(open_memstream(&head, &head_size)),
                   .body = allocated(open_memstream(&body, &body_size))};
    http_add_date(reply.head, "Date", time(NULL));
    handle(request, &reply);
    fclose(reply.head);
    fclose(reply.body);

    bool has_body = strcmp(request->method, "HEAD") != 0;
    int length =
        asprintf(&message, "HTTP/1.1 %d -\r\n%sContent-Length: %zu\r\n\r\n%s", reply.status, head,
                 has_body ? body_size : reply.unsent, has_body ? body : "");
    allocated(length < 0 ? NULL : message);
    bool sent = connection_write(client, message, (size_t)length);
    free(message);
    free(head);
    free(body);
    return sent;
}
