target_sources(nk_internal PRIVATE
    attributes.c call.c crc64.c endpoint.c exchange.c headers.c keyring.c program.c request.c
    secrets.c syntax.c xml.c)
