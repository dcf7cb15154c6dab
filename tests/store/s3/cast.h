/* What S3 and its sources of credentials say in a script. */
#pragma once

#include "store/scripted.h"

#define S3_ERROR(code) "<Error><Code>" code "</Code><Message>Words.</Message></Error>"
/* Credentials with that key id, which last until the year 2100. */
#define JSON_KEYS(id)                                                                              \
    "{\"Version\": 1, \"AccessKeyId\": \"" id                                                      \
    "\", \"SecretAccessKey\": \"hunter2\", \"Token\": \"token-" id                                 \
    "\", \"Expiration\": \"2100-01-01T00:00:00Z\"}"
#define STS_KEYS(action, id)                                                                       \
    "<" action "Response><" action "Result><Credentials><AccessKeyId>" id                          \
    "</AccessKeyId><SecretAccessKey>hunter2</SecretAccessKey><SessionToken>token-" id              \
    "</SessionToken><Expiration>2100-01-01T00:00:00.000Z</Expiration></Credentials></" action      \
    "Result></" action "Response>"

#define CONTAINER "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define EXPIRED ((line){"400 x", S3_ERROR("ExpiredToken")})
#define GIVES(id) ((line){"200 OK", JSON_KEYS(id)})
/* Two minutes before the scripts' credentials expire. */
#define LATE                                                                                       \
    ((line){"403 x\r\nDate: Thu, 31 Dec 2099 23:58:00 GMT", S3_ERROR("RequestTimeTooSkewed")})
