/* The commands of a page in docs/, so that a test runs what a reader would copy. */
#pragma once

#include "support/shell.h"

/* The block of code with that index, from 0, under a heading. Each bucket in it becomes the
 * store's. */
const char *page_block(const fixture *store, const char *page, const char *heading, size_t index);
const char *recipe(const fixture *store, const char *heading, size_t index);
/* As a program that anyone may run. */
void write_script(const char *folder, const char *name, const char *script);
