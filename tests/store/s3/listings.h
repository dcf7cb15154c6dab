/* Pieces of a reply to ListObjectVersions. */
#pragma once

#define SAMPLE_KEY "prefix/a+b%2Bc"
#define LISTING(entries)                                                                           \
    "<ListVersionsResult><EncodingType>url</EncodingType>" entries "</ListVersionsResult>"
#define VERSION(key, id) "<Version><Key>" key "</Key><VersionId>" id "</VersionId></Version>"
#define MORE_AFTER(id)                                                                             \
    "<IsTruncated>true</IsTruncated><NextKeyMarker>" SAMPLE_KEY                                    \
    "</NextKeyMarker><NextVersionIdMarker>" id "</NextVersionIdMarker>"
#define OUR_VERSION "200 OK\r\nETag: \"ours\"\r\nx-amz-version-id: found\r\nx-amz-meta-nk-op: op"
