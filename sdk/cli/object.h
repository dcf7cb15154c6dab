/* From options to what S3 is told of a client and of an object. */
#pragma once

#include "arguments.h"

typedef struct s3_settings {
    nk_s3_options options;
    unsigned char customer_key[NK_S3_CUSTOMER_KEY_SIZE];
} s3_settings;

/* Both give false once a fault has been reported. */
bool read_s3_settings(const arguments *given, s3_settings *settings);
bool finish_object_options(arguments *given);
