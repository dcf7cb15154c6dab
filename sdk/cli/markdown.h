/* A card as Markdown that also reads well in a terminal. The pages in contract/ are this output. */
#pragma once

#include <jansson.h>

void print_card_as_markdown(const json_t *card);
