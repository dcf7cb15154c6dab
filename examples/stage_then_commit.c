/* Publishes a file only if a row about it was saved first. A journal file stands for the database.
 * Usage: stage_then_commit STORE KEY FILE NAME JOURNAL */
#include <nk/nk.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool save_row(const char *journal, const char *key)
{
    int fd = open(journal, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool saved = fd >= 0 && dprintf(fd, "%s\n", key) > 0 && fsync(fd) == 0;
    if (!saved)
        printf("cannot save the row in %s: %s\n", journal, strerror(errno));
    if (fd >= 0)
        close(fd);
    return saved;
}

static nk_error *publish(nk_client *client, const nk_request *request, const char *journal)
{
    NK_AUTO nk_op *op = NULL;
    nk_error *error = nk_upload_stage(client, request, &op);
    if (error)
        return error;
    nk_op_wait(op, -1);

    /* If it is not staged it has its result: a failure, or the receipt of an earlier run. */
    if (nk_op_staged(op)) {
        if (save_row(journal, request->key))
            error = nk_op_commit(op);
        else
            nk_op_cancel(op);
    }
    if (error)
        return error;
    nk_op_wait(op, -1);
    return nk_op_result(op, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    nk_request request = {NK_REQUEST_INIT, .key = argv[2], .source = nk_file(argv[3]),
                          .name = argv[4]};
    nk_client *client = NULL;
    nk_error *error = nk_client_open(&client, argv[1], NULL);
    if (!error)
        error = publish(client, &request, argv[5]);
    puts(error ? nk_error_message(error) : "published");

    int status = error != NULL;
    nk_error_free(error);
    nk_error_free(nk_client_close(client));
    return status;
}
