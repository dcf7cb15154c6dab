# The library's objects. Tests link these, to reach what libnk hides.
add_library(nk_internal OBJECT
    base/bytes.c base/checksum.c base/error.c base/hash.c base/json.c base/memory.c
    base/options.c base/process.c base/receipt.c base/text.c base/timestamp.c
    http/exchange.c http/feed.c
    store/open.c store/reply.c
    source/content.c source/stream.c
    protocol/ask.c protocol/attempt.c protocol/checkpoint.c protocol/compare.c protocol/entry.c
    protocol/finish.c protocol/hashing.c protocol/heartbeat.c protocol/names.c protocol/parts.c
    protocol/piece.c protocol/proof.c protocol/reconcile.c protocol/record.c protocol/repair.c
    protocol/request.c protocol/resume.c protocol/sending.c protocol/staging.c protocol/status.c
    protocol/transfer.c protocol/upload.c protocol/verdict.c protocol/put.c protocol/stamp.c
    client/client.c client/handle.c client/jobs.c client/mailbox.c client/op.c
    client/reconcile.c client/upload.c)
target_sources(nk_internal PRIVATE
    base/checks.c
    protocol/bookmark.c protocol/doctor.c protocol/download.c protocol/monitor.c protocol/reap.c
    protocol/survey.c protocol/verify.c
    client/checkups.c client/metrics.c client/news.c client/passes.c)
add_subdirectory(runtime)
add_subdirectory(store/dir)
add_subdirectory(store/s3)
target_include_directories(nk_internal PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(nk_internal PRIVATE ${NK_STRICT_WARNINGS})
target_link_libraries(nk_internal PUBLIC PkgConfig::NK_DEPENDENCIES Threads::Threads)
if(NK_ISAL_FOUND)
    target_compile_definitions(nk_internal PRIVATE NK_HAS_ISAL)
endif()
