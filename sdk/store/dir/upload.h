/* An upload's folder, and what it proves. */
#pragma once

#include "store/dir/verbs.h"

enum {
    NK_FILE_ETAG_SIZE = 3 * sizeof "0123456789abcdef",
    NK_UPLOAD_PATH_SIZE = sizeof NK_PRIVATE_FOLDER "/uploads//data" + NK_ID_SIZE,
};

typedef enum nk_upload_folder_state {
    NK_STAGING_GONE,
    NK_STAGING_OPEN,
    NK_STAGING_PUBLISHED,
} nk_upload_folder_state;

typedef struct nk_upload_folder {
    nk_place data;
    char path[NK_UPLOAD_PATH_SIZE];
    nk_upload_folder_state state;
    char etag[NK_FILE_ETAG_SIZE]; /* Once it is sealed or published. */
} nk_upload_folder;

/* Declares an upload that is closed at the end of its scope. */
#define NK_SCOPED_UPLOAD(name)                                                                     \
    __attribute__((cleanup(nk_upload_folder_close))) nk_upload_folder name = {.data.folder = -1}

/* Opens the call's upload and finds its state. */
nk_error *nk_upload_folder_open(nk_upload_folder *upload, const nk_dir_call *work);
/* Finds the state again: others may publish, abort or tidy at any time. */
nk_error *nk_upload_folder_refresh(nk_upload_folder *upload);
/* Durably notes the ETag beside the data, so that the data's leaving becomes evidence. */
nk_error *nk_upload_folder_seal(nk_upload_folder *upload, const nk_dir_call *work);
void nk_upload_folder_close(nk_upload_folder *upload);

/* Made of what a rename keeps and a write changes. */
void nk_file_etag(const struct statx *status, char etag[NK_FILE_ETAG_SIZE]);
