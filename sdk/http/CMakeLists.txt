target_sources(nk_internal PRIVATE exchange.c feed.c)
