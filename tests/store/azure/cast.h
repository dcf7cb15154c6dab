/* What Azure and its sources of tokens say in a script. */
#pragma once

#include "store/scripted.h"

#define UPLOAD "0123456789abcdef01234567"
#define FIRST_ETAG "aaaaaaaaaaaaaaaaaaaa"
#define SECOND_ETAG "bbbbbbbbbbbbbbbbbbbb"
#define WITNESS UPLOAD "000000000000000000000000"

#define FROM_AZURE "\r\nx-ms-request-id: the-request"
#define STAGED "201 Created" FROM_AZURE
#define WRITTEN STAGED "\r\nETag: \"tag\""
/* The head and the body of a line. */
#define AZURE_ERROR(status, code)                                                                  \
#status " x" FROM_AZURE "\r\nx-ms-error-code: " code,                                          \
        "<Error><Code>" code "</Code><Message>Words.\nRequestId:1</Message></Error>"

#define BLOCK(id) "<Block><Name>" id "</Name><Size>1</Size></Block>"
#define BLOCKS(kind, blocks) "<BlockList><" #kind "Blocks>" blocks "</" #kind "Blocks></BlockList>"
#define BLOBS(blobs, marker)                                                                       \
    "<EnumerationResults><Blobs>" blobs "</Blobs><NextMarker>" marker                              \
    "</NextMarker></EnumerationResults>"
#define VERSION(name, id, operation)                                                               \
    "<Blob><Name>" name "</Name><VersionId>" id "</VersionId><Properties><Etag>0x" id              \
    "</Etag></Properties><Metadata><nkop>" operation "</nkop></Metadata></Blob>"
#define SAMPLE_BLOB "prefix/a b+c"

#define INSTANCE "AZURE_POD_IDENTITY_AUTHORITY_HOST"
#define AUTHORITY "AZURE_AUTHORITY_HOST"
#define GIVES(token) ((line){"200 OK", "{\"access_token\": \"" token "\", \"expires_in\": 3599}"})
