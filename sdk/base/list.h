/* A circular list whose links live inside its members, so that adding one cannot fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct nk_link {
    struct nk_link *previous, *next;
} nk_link;

/* The body may remove `link`, and no other member. */
#define NK_EACH(link, list)                                                                        \
    for (nk_link * (link) = (list)->next, *link##_next = (link)->next; (link) != (list);           \
         (link) = link##_next, link##_next = (link)->next)

static inline void nk_list_init(nk_link *list)
{
    list->previous = list->next = list;
}

static inline bool nk_list_empty(const nk_link *list)
{
    return list->next == list;
}

/* A zeroed link is in no list. */
static inline bool nk_linked(const nk_link *link)
{
    return link->next != NULL;
}

static inline void nk_list_append(nk_link *list, nk_link *link)
{
    link->previous = list->previous;
    link->next = list;
    list->previous->next = link;
    list->previous = link;
}

static inline void nk_unlink(nk_link *link)
{
    if (!nk_linked(link))
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    link->previous = link->next = NULL;
}

/* Removes and returns the first member, or NULL. */
static inline nk_link *nk_list_pop(nk_link *list)
{
    nk_link *first = list->next;
    if (first == list)
        return NULL;
    list->next = first->next;
    list->next->previous = list;
    first->previous = first->next = NULL;
    return first;
}
