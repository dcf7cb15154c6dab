#include "connection.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

/* Sees to it that the buffer is not empty. */
static bool fill(connection *self)
{
    if (self->start < self->end)
        return true;
    ssize_t count = self->tls ? SSL_read(self->tls, self->buffer, sizeof self->buffer)
                              : recv(self->socket, self->buffer, sizeof self->buffer, 0);
    self->start = 0;
    self->end = count > 0 ? (size_t)count : 0;
    return count > 0;
}

bool connection_read_line(connection *self, char *line, size_t capacity)
{
    for (size_t length = 0; length < capacity && fill(self);) {
        char next = self->buffer[self->start++];
        if (next == '\n') {
            line[length] = '\0';
            return true;
        }
        if (next != '\r')
            line[length++] = next;
    }
    return false;
}

/* The kernel drops the bytes without a copy, which leaves the cores to the client. */
static bool discard(int socket, size_t length)
{
    while (length > 0) {
        ssize_t count = recv(socket, NULL, length, MSG_TRUNC);
        if (count <= 0)
            return false;
        length -= (size_t)count;
    }
    return true;
}

bool connection_read(connection *self, char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        if (!bytes && !self->tls && self->start == self->end)
            return discard(self->socket, length - done);
        if (!fill(self))
            return false;
        size_t count = MIN(length - done, self->end - self->start);
        if (bytes)
            memcpy(bytes + done, self->buffer + self->start, count);
        self->start += count;
        done += count;
    }
    return true;
}

bool connection_write(connection *self, const char *bytes, size_t length)
{
    ssize_t count =
        self->tls ? SSL_write(self->tls, bytes, (int)length) : send(self->socket, bytes, length, 0);
    return count == (ssize_t)length;
}
