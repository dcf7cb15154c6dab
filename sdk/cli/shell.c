#include "shell.h"

#include "output.h"

#include <string.h>

static bool is_plain(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%_+=:,./-";
    /* zsh expands a word that begins with "=". */
    return word[0] && word[0] != '=' && !word[strspn(word, plain)];
}

static void add_quoted(FILE *command, const char *word)
{
    if (is_plain(word)) {
        fputs(word, command);
        return;
    }
    putc('\'', command);
    for (const unsigned char *next = (const unsigned char *)word; *next;) {
        size_t length = printable_length(next);
        if (length == 0)
            fprintf(command, "'$'\\x%02x''", *next++);
        else if (*next == '\'')
            fputs("'\\''", command);
        else
            fwrite(next, 1, length, command);
        next += length;
    }
    putc('\'', command);
}

void shell_add_word(FILE *command, const char *word)
{
    putc(' ', command);
    add_quoted(command, word);
}

void shell_add_option(FILE *command, const char *option, const char *value)
{
    if (!value)
        return;
    fprintf(command, " %s%c", option, value[0] == '-' ? '=' : ' ');
    add_quoted(command, value);
}
