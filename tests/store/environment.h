#pragma once

/* A cmocka setup. Empties the environment, proxies included, and sets made-up credentials. */
int reset_environment(void **state);

/* Writes a file into a scratch folder that is removed at exit. The path lasts until the next call.
 */
const char *scratch_file(const char *name, const char *content);
/* Writes one, and points a variable at it. */
void set_file(const char *variable, const char *content);
