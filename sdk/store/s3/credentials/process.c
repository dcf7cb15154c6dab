/* credential_process: a command that prints credentials as JSON. */
#include "store/s3/credentials/sources.h"

#include "http/program.h"

typedef struct process {
    nk_fetch *fetch;
    const char *command;
    char *words;      /* One after another, each with its terminator. */
    char **arguments; /* Into `words`. */
    nk_text output;
} process;

/* Copies one word without its quoting, which is the POSIX shell's. Nothing is expanded. Returns
 * the rest of the command, or NULL if that ends within quotes. */
static const char *copy_word(const char *command, char **out)
{
    char quote = '\0';
    for (; *command && (quote || !strchr(" \t\n", *command)); command++) {
        bool escapes = *command == '\\' && command[1] &&
                       (!quote || (quote == '"' && strchr("\"\\", command[1])));
        if (escapes)
            *(*out)++ = *++command;
        else if (*command == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *command))
            quote = *command;
        else
            *(*out)++ = *command;
    }
    *(*out)++ = '\0';
    return quote ? NULL : command + strspn(command, " \t\n");
}

static nk_error *split_command(process *self)
{
    size_t length = strlen(self->command);
    char *out = self->words = nk_alloc(length + 1);
    self->arguments = nk_alloc((length / 2 + 2) * sizeof *self->arguments);
    if (!self->words || !self->arguments)
        return nk_no_memory();
    const char *rest = self->command + strspn(self->command, " \t\n");
    size_t count = 0;
    do {
        self->arguments[count++] = out;
        rest = copy_word(rest, &out);
    } while (rest && *rest);
    return rest ? NULL
                : nk_errorf(NK_REASON_NO_CREDENTIALS, "the command has a quote that is not closed");
}

static nk_error *read_answer(process *self)
{
    static const nk_key_names names = {"AccessKeyId", "SecretAccessKey", "SessionToken",
                                       .expiry = "Expiration"};
    json_t *answer;
    nk_error *error = nk_credentials_parse(&self->fetch->found, &self->output, &names, &answer);
    if (!error && json_integer_value(json_object_get(answer, "Version")) != 1)
        error = nk_errorf(NK_REASON_NO_CREDENTIALS, "its answer lacks \"Version\": 1");
    nk_json_wipe_and_free(answer);
    return error;
}

static nk_error *run(nk_job *job, void *state)
{
    process *self = state;
    nk_error *error = split_command(self);
    if (!error)
        error = nk_run_program(job, self->arguments, &self->output);
    return error ? error : read_answer(self);
}

static nk_next run_on_worker(nk_job *job, void *state)
{
    return nk_work(job, run, NULL);
}

static void drop_process(void *state)
{
    process *self = state;
    for (char **argument = self->arguments; argument && *argument; argument++)
        nk_wipe(*argument);
    nk_free(self->words);
    nk_free(self->arguments);
    nk_text_clear(&self->output);
}

nk_job *nk_process_job(nk_fetch *fetch, const char *command)
{
    process self = {.fetch = fetch, .command = command};
    return nk_job_copy(run_on_worker, &self, sizeof self, drop_process);
}
