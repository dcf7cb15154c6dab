// examples/upload.c in strict C++17, with nk's macros. Usage: upload STORE KEY FILE NAME
#include <nk/nk.h>

#include <cstdio>

static_assert(NK_NO_TIME < 0 && NK_FOREVER > 0 && NK_TO_END > 0 && sizeof NK_VERSION > 1);

static nk_error *upload(nk_client *client, const char *key, const char *path, const char *name)
{
    nk_request request{};
    request.size = sizeof request;
    request.key = key;
    request.name = name;
    request.source = nk_file(path);
    request.deadline = NK_FOREVER;
    request.on_progress = [](void *, const nk_progress *) noexcept { return NK_CONTINUE; };

    NK_AUTO nk_op *op = nullptr;
    if (nk_error *error = nk_upload_start(client, &request, &op))
        return error;
    nk_op_wait(op, -1);
    return nk_op_result(op, nullptr);
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    nk_client *client = nullptr;
    nk_error *error = nk_client_open(&client, argv[1], nullptr);
    if (!error)
        error = upload(client, argv[2], argv[3], argv[4]);
    std::puts(error ? nk_error_message(error) : "published");
    int status = error != nullptr;
    nk_error_free(error);
    nk_error_free(nk_client_close(client));
    return status;
}
