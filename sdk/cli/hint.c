#include "hint.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_WORD = 32,
    MIN_ABBREVIATION = 3,
};

static bool same_letter(char typed, char meant)
{
    return (typed == '_' ? '-' : tolower((unsigned char)typed)) == meant;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* How many letters are missing, extra, wrong, or swapped with their neighbour. */
static size_t slips(const char *typed, size_t rows, const char *meant, size_t columns)
{
    size_t cost[MAX_WORD + 1][MAX_WORD + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(typed[i - 1], meant[j - 1]));
            if (i > 1 && j > 1 && same_letter(typed[i - 1], meant[j - 2]) &&
                same_letter(typed[i - 2], meant[j - 1]))
                cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

void hint_consider(hint *self, const char *candidate)
{
    size_t length = strlen(candidate);
    if (self->length > MAX_WORD || length > MAX_WORD)
        return;
    size_t distance = slips(self->typed, self->length, candidate, length);
    bool abbreviates =
        self->length >= MIN_ABBREVIATION && strncasecmp(self->typed, candidate, self->length) == 0;
    if ((abbreviates || distance <= length / 3) && (!self->best || distance < self->distance)) {
        self->best = candidate;
        self->distance = distance;
    }
}
