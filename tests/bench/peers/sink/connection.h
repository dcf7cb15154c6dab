/* A client's socket, with or without TLS. Each call gives false once the client has gone. */
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct connection {
    int socket;
    SSL *tls; /* Or NULL. */
    size_t start, end;
    char buffer[64 * 1024];
} connection;

/* Reads a line, and drops its end. One that does not fit gives false. */
bool connection_read_line(connection *self, char *line, size_t capacity);
/* With NULL for `bytes`, throws them away. */
bool connection_read(connection *self, char *bytes, size_t length);
bool connection_write(connection *self, const char *bytes, size_t length);
