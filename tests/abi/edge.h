#pragma once

#include <stddef.h>

/* A copy whose last byte is the last that can be touched, so that an overrun is a crash. */
void *at_edge(const void *bytes, size_t size);
#define AT_EDGE(type, ...) ((type *)at_edge(&(type){__VA_ARGS__}, sizeof(type)))
