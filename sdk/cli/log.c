#include "log.h"

#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Quoted, so that a key cannot pass for further fields. */
static void add_text(FILE *line, const char *field, const char *value)
{
    if (!value)
        return;
    fprintf(line, " %s=\"", field);
    for (; *value; value++)
        fprintf(line, *value == '"' || *value == '\\' ? "\\%c" : "%c", *value);
    putc('"', line);
}

static void add_number(FILE *line, const char *field, unsigned value)
{
    if (value != 0)
        fprintf(line, " %s=%u", field, value);
}

static void describe(FILE *line, const nk_event *event)
{
    if (event->type == NK_EVENT_RESULT)
        fputs("result", line);
    else
        fprintf(line, "%s=%s", event->type == NK_EVENT_PHASE ? "phase" : "request", event->step);
    if (event->outcome)
        fprintf(line, " outcome=%s", event->outcome);
    add_number(line, "status", (unsigned)event->status);
    add_number(line, "part", event->part);
    add_number(line, "attempt", event->attempt);
    fprintf(line, " ms=%" PRId64, event->duration);
    add_text(line, "request_id", event->request_id);
    add_text(line, "key", event->key);
    add_text(line, "name", event->name);
    add_text(line, "error", event->error ? nk_error_message(event->error) : NULL);
}

void print_event(void *context, const nk_event *event)
{
    char *text = NULL;
    size_t length;
    FILE *line = open_memstream(&text, &length);
    if (!line)
        return;
    describe(line, event);
    if (fclose(line) == 0 && text)
        print_note("%s", text);
    free(text);
}

void write_metrics(const nk_client *client, const char *path)
{
    nk_metrics metrics = {NK_METRICS_INIT};
    nk_client_metrics(client, &metrics);
    size_t size = nk_metrics_prometheus(&metrics, NULL, 0) + 1;
    char *text = malloc(size);
    FILE *file = text ? fopen(path, "we") : NULL;
    if (file)
        nk_metrics_prometheus(&metrics, text, size);
    bool written = file && fputs(text, file) != EOF;
    if (!file || fclose(file) != 0 || !written)
        print_note("cannot write the metrics to %s: %s", path, strerror(errno));
    free(text);
}
