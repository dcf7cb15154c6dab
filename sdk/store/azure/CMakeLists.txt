target_sources(nk_internal PRIVATE
    attributes.c azure.c blobs.c blocks.c classify.c config.c examine.c request.c tokens.c)
