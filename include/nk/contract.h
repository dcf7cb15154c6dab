/* The contract: each call that has an effect is on a card, which says what is true after any
 * success, failure or interruption. The cards are built in, so they are those of the library that
 * is running. The rules at the top of nk.h hold here too. */
#ifndef NK_CONTRACT_H
#define NK_CONTRACT_H

#include <nk/nk.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nk_card nk_card;

/* The calls that have a card, such as "nk_upload", in alphabetical order. NULL past the last. */
NK_API const char *nk_contract_operation(size_t index);

/* All that the cards promise of one call, such as "nk_upload_start". Its field "card" has a name,
 * such as "upload", for which this gives that card as it is written. Any other name is an
 * "invalid_option". The caller frees `*card`, which is NULL after an error. */
NK_API NK_MUST_USE nk_error *nk_contract(const char *operation, nk_card **card);

/* One line of JSON that follows contract/card.schema.json, which also defines a card as it is
 * written. Later releases may add fields, and reword the text. */
NK_API const char *nk_card_json(const nk_card *card);
NK_API void nk_card_free(nk_card *card);

#ifdef __cplusplus
}
#endif

#endif
