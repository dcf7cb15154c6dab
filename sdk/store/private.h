/* What the stores share, and the layers above do not need. */
#pragma once

#include "store/store.h"

/* No other store may overlap this folder. */
#define NK_PRIVATE_FOLDER ".nk"

/* The names that nk uses directly under it, on any kind of store, and then NULL. */
extern const char *const nk_private_names[];

/* Whether the first `length` bytes of `segment` spell `name`, in any letter case. */
bool nk_segment_spells(const char *segment, size_t length, const char *name);

/* Why a store cannot be at this prefix, which is empty or ends with a slash. Otherwise NULL. */
const char *nk_prefix_fault(const char *prefix);

nk_error *nk_lacks_verb(const nk_store *store, nk_verb verb);
