/* A service with its own event loop. Each line on a pipe names a file to upload, and is its key. It
 * ends when the pipe does, or cleanly on SIGTERM. Usage: ls *.log | epoll_service STORE */
#include <nk/nk.h>

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/signalfd.h>
#include <unistd.h>

typedef struct shipment {
    LIST_ENTRY(shipment) link;
    nk_op *op;
    char path[PATH_MAX];
} shipment;

typedef struct service {
    nk_client *client;
    int epoll, signals;
    bool accepting, failed;
    LIST_HEAD(, shipment) running;
    char line[PATH_MAX];
    size_t length;
} service;

static void report(service *self, const char *subject, nk_error *error)
{
    printf("%s: %s\n", subject, error ? nk_error_message(error) : "published");
    fflush(stdout);
    self->failed |= error != NULL;
    nk_error_free(error);
}

static void ship(service *self, const char *path)
{
    shipment *item = calloc(1, sizeof *item);
    if (!item)
        abort();
    snprintf(item->path, sizeof item->path, "%s", path);
    nk_request request = {NK_REQUEST_INIT, .key = path, .name = basename(path),
                          .source = nk_file(path), .user_data = item};
    nk_error *error = nk_upload_start(self->client, &request, &item->op);
    if (error) {
        report(self, path, error);
        free(item);
        return;
    }
    LIST_INSERT_HEAD(&self->running, item, link);
}

static void collect_results(service *self)
{
    for (nk_op *op; (op = nk_client_next(self->client));) {
        shipment *item = nk_op_user_data(op);
        report(self, item->path, nk_op_result(op, NULL));
        nk_op_release(op);
        LIST_REMOVE(item, link);
        free(item);
    }
}

static void stop_accepting(service *self)
{
    self->accepting = false;
    epoll_ctl(self->epoll, EPOLL_CTL_DEL, STDIN_FILENO, NULL);
}

static void read_requests(service *self)
{
    char input[4096];
    ssize_t count = read(STDIN_FILENO, input, sizeof input);
    if (count <= 0) {
        stop_accepting(self);
        input[0] = '\n';
        count = 1;
    }
    for (ssize_t i = 0; i < count; i++) {
        if (input[i] != '\n' && input[i] != '\r') {
            if (self->length < sizeof self->line - 1)
                self->line[self->length++] = input[i];
        } else if (self->length > 0) {
            self->line[self->length] = '\0';
            self->length = 0;
            ship(self, self->line);
        }
    }
}

/* Cancelling costs nothing. Each upload still gives its result, which says if it may be there. */
static void shut_down(service *self)
{
    epoll_ctl(self->epoll, EPOLL_CTL_DEL, self->signals, NULL);
    stop_accepting(self);
    for (shipment *item = LIST_FIRST(&self->running); item; item = LIST_NEXT(item, link))
        nk_op_cancel(item->op);
}

static bool watch(const service *self, int fd)
{
    return epoll_ctl(self->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}) ==
           0;
}

static void serve(service *self)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    self->signals = signalfd(-1, &stops, SFD_CLOEXEC);
    self->epoll = epoll_create1(EPOLL_CLOEXEC);
    self->accepting = watch(self, self->signals) && watch(self, nk_client_fd(self->client)) &&
                      watch(self, STDIN_FILENO);
    if (!self->accepting) {
        perror("cannot watch standard input, which has to be a pipe");
        self->failed = true;
    }
    while (self->accepting || !LIST_EMPTY(&self->running)) {
        struct epoll_event event;
        if (epoll_wait(self->epoll, &event, 1, -1) != 1)
            continue;
        if (event.data.fd == self->signals)
            shut_down(self);
        else if (event.data.fd == STDIN_FILENO)
            read_requests(self);
        else
            collect_results(self);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    service self = {0};
    nk_error *error = nk_client_open(&self.client, argv[1], NULL);
    if (!error) {
        serve(&self);
        error = nk_client_close(self.client); /* Waits for the aborts that were parked. */
    }
    if (error)
        report(&self, argv[1], error);
    return self.failed;
}
