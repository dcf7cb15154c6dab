/* Uploads one file. Usage: upload STORE KEY FILE NAME */
#include <nk/nk.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    nk_request request = {NK_REQUEST_INIT, .key = argv[2], .source = nk_file(argv[3]),
                          .name = argv[4]};
    nk_client *client = NULL;
    nk_receipt *receipt = NULL;
    nk_error *error = nk_client_open(&client, argv[1], NULL);
    if (!error)
        error = nk_upload(client, &request, &receipt);

    if (error) /* After NK_OUTCOME_UNKNOWN, run this again or call nk_reconcile. */
        printf("%s: %s\n", nk_kind_name(nk_error_kind(error)), nk_error_message(error));
    else
        printf("%s\n", nk_receipt_replayed(receipt) ? "already there" : "published");

    int status = error != NULL;
    nk_error_free(error);
    nk_receipt_free(receipt);
    nk_error_free(nk_client_close(client));
    return status;
}
