target_sources(nk_internal PRIVATE
    attributes.c classify.c clock.c config.c correct.c examine.c listing.c parts.c range.c
    request.c s3.c sigv4.c syntax.c verbs.c versions.c xml.c
    credentials/chain.c credentials/fetch.c credentials/keyring.c credentials/keys.c
    credentials/metadata.c credentials/process.c credentials/sts.c
    settings/endpoint.c settings/profiles.c settings/secrets.c settings/settings.c)
