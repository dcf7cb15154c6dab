#pragma once

/* A cmocka setup. Empties the environment, proxies included, and sets made-up credentials. */
int reset_environment(void **state);
