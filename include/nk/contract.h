/* The contract: for each call that has an effect, a card that says what is true after any success,
 * failure or interruption. The cards are built in, so they are those of the library that is
 * running. The rules at the top of nk.h hold here too. */
#ifndef NK_CONTRACT_H
#define NK_CONTRACT_H

#include <nk/nk.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nk_card nk_card;

/* The calls that have a card, such as "nk_upload", in alphabetical order. NULL past the last. */
NK_API const char *nk_contract_operation(size_t index);

/* The card of one call. The caller frees `*card`, which is NULL after an error. A name that has no
 * card is an "invalid_option". */
NK_API NK_MUST_USE nk_error *nk_contract(const char *operation, nk_card **card);

/* The whole card, with the facts that it shares filled in, as one line of JSON that follows
 * contract/card.schema.json. Later releases may add fields, and reword the text. */
NK_API const char *nk_card_json(const nk_card *card);
NK_API void nk_card_free(nk_card *card);

#ifdef __cplusplus
}
#endif

#endif
