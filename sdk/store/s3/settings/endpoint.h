/* The address of a service: one that is configured, or AWS's own. */
#pragma once

#include "http/exchange.h"
#include "store/s3/settings/settings.h"

#include <netinet/in.h>

typedef struct nk_endpoint {
    bool secure;
    nk_text host; /* With the port, unless that is the scheme's own. */
    nk_text path; /* Not encoded, and without a last slash. */
} nk_endpoint;

typedef struct nk_service {
    const char *name, *variable;
} nk_service;

/* These fill in a zeroed `endpoint`, which has to be cleared after a failure too. */

nk_error *nk_endpoint_parse(nk_endpoint *endpoint, nk_setting url);
/* Leaves the host empty if nothing configures the service. */
nk_error *nk_endpoint_load(nk_endpoint *endpoint, const nk_settings *settings, nk_service service);
void nk_endpoint_clear(nk_endpoint *endpoint);

/* "scheme://host" */
void nk_endpoint_write_origin(const nk_endpoint *endpoint, nk_text *url);
/* Such as "s3.eu-west-1.amazonaws.com". */
void nk_write_aws_host(const nk_settings *settings, const char *service, const char *region,
                       nk_text *host);

/* The host as an IPv6 address, with IPv4 mapped into it. False for a name. */
bool nk_endpoint_address(const nk_endpoint *endpoint, struct in6_addr *address);
bool nk_endpoint_is_loopback(const nk_endpoint *endpoint);

/* Whom to trust and which proxy to take on the way to an endpoint. It borrows from `settings`. */
nk_route nk_route_to(const nk_endpoint *endpoint, const nk_settings *settings);
