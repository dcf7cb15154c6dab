#include "runtime/timers.h"

#include <stddef.h>

static nk_timer *meld(nk_timer *a, nk_timer *b)
{
    if (!a || !b)
        return a ? a : b;
    bool a_first = a->due != b->due ? a->due < b->due : a->order < b->order;
    nk_timer *parent = a_first ? a : b;
    nk_timer *child = a_first ? b : a;
    child->previous = parent;
    child->next = parent->child;
    if (child->next)
        child->next->previous = child;
    parent->child = child;
    return parent;
}

static nk_timer *take_first(nk_timer **siblings)
{
    nk_timer *first = *siblings;
    if (first) {
        *siblings = first->next;
        first->next = first->previous = NULL;
    }
    return first;
}

static nk_timer *meld_siblings(nk_timer *siblings)
{
    nk_timer *pairs = NULL;
    while (siblings) {
        nk_timer *first = take_first(&siblings);
        nk_timer *pair = meld(first, take_first(&siblings));
        pair->next = pairs;
        pairs = pair;
    }
    nk_timer *root = NULL;
    while (pairs)
        root = meld(root, take_first(&pairs));
    return root;
}

void nk_timers_add(nk_timers *timers, nk_timer *timer, nk_millis due)
{
    nk_timers_remove(timers, timer);
    timer->due = due;
    timer->order = ++timers->armed;
    timers->earliest = meld(timers->earliest, timer);
}

void nk_timers_remove(nk_timers *timers, nk_timer *timer)
{
    if (timer == timers->earliest) {
        timers->earliest = NULL;
    } else if (timer->previous) {
        if (timer->previous->child == timer)
            timer->previous->child = timer->next;
        else
            timer->previous->next = timer->next;
        if (timer->next)
            timer->next->previous = timer->previous;
    } else {
        return;
    }
    timers->earliest = meld(timers->earliest, meld_siblings(timer->child));
    timer->child = timer->next = timer->previous = NULL;
}
