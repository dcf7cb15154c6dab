/* The FILE of a verb, which may be - for standard input. */
#pragma once

#include "arguments.h"

bool reads_standard_input(const arguments *given);
/* Call it before anything is opened, which would take a closed standard input's number. False once
 * a fault has been reported. */
bool check_source(const arguments *given);
nk_source source_of(const arguments *given);
