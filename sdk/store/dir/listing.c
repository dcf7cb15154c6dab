/* Reading the private folders. */
#include "store/dir/verbs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct folder {
    nk_place place;
    DIR *stream; /* NULL if there is no such folder. */
} folder;

static void close_folder(folder *self)
{
    if (self->stream)
        closedir(self->stream);
    nk_place_close(&self->place);
}

#define SCOPED_FOLDER(name)                                                                        \
    __attribute__((cleanup(close_folder))) folder name = {.place.folder = -1}

/* `path` ends with a slash. */
static nk_error *open_folder(folder *self, nk_tree *tree, const char *path)
{
    nk_error *error = nk_place_open(&self->place, tree, path, NK_WALK_ONLY);
    if (error || !self->place.reached)
        return error;
    self->stream = fdopendir(self->place.folder);
    if (!self->stream)
        return nk_place_error(&self->place, errno, "list");
    self->place.folder = -1;
    return NULL;
}

/* `*name` is NULL at the end. */
static nk_error *next_name(folder *self, const char **name)
{
    const struct dirent *entry = NULL;
    do {
        errno = 0;
        entry = self->stream ? readdir(self->stream) : NULL;
    } while (entry && entry->d_name[0] == '.');
    *name = entry ? entry->d_name : NULL;
    return entry || errno == 0 ? NULL : nk_place_error(&self->place, errno, "list");
}

static nk_millis in_milliseconds(struct timespec time)
{
    return (nk_millis)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* The change time, since it is set by the rename that makes a record show, and also in a copy. */
static nk_millis written_at(const folder *self, const char *name)
{
    struct stat status;
    bool known = fstatat(dirfd(self->stream), name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return known ? in_milliseconds(status.st_ctim) : 0;
}

/* The cursor is the folder's own position, which Linux keeps valid from one opening to the next. */
nk_error *nk_dir_list_records(nk_dir_call *work)
{
    nk_page *page = &work->call->reply.page;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    page->listed_at = in_milliseconds(now);

    SCOPED_FOLDER(records);
    nk_error *error = open_folder(&records, work->tree, work->call->name);
    if (!records.stream)
        return error ? error : nk_dir_answer(work, NK_OK);
    if (work->call->cursor)
        seekdir(records.stream, strtol(work->call->cursor, NULL, 10));
    while (!error && page->count < NK_PAGE_SIZE) {
        const char *name;
        error = next_name(&records, &name);
        if (!name)
            return error ? error : nk_dir_answer(work, NK_OK);
        if (!nk_page_add(page, name, written_at(&records, name)))
            error = nk_no_memory();
    }
    if (error)
        return error;
    char position[sizeof "-9223372036854775808"];
    snprintf(position, sizeof position, "%ld", telldir(records.stream));
    return nk_set_string(&page->next, position) ? nk_dir_answer(work, NK_OK) : nk_no_memory();
}

/* Whoever moved it may have died before syncing that, and it must not return without its data. */
static nk_error *delete_from_trash(nk_tree *tree, const char *name)
{
    char path[sizeof NK_TRASH_FOLDER + NAME_MAX];
    snprintf(path, sizeof path, NK_TRASH_FOLDER "%s", name);
    NK_SCOPED_PLACE(place);
    nk_error *error = nk_place_open(&place, tree, NK_UPLOADS_FOLDER, NK_WALK_ONLY);
    if (!error)
        error = nk_place_sync_folder(&place);
    if (!error)
        error = nk_place_open(&place, tree, path, NK_WALK_ONLY);
    return error ? error : nk_place_delete_folder(&place);
}

nk_error *nk_dir_sweep(nk_dir_call *work)
{
    SCOPED_FOLDER(trash);
    nk_error *error = open_folder(&trash, work->tree, NK_TRASH_FOLDER);
    while (!error) {
        const char *name;
        error = next_name(&trash, &name);
        if (!name)
            break;
        if (nk_dir_is_upload_id(name))
            error = delete_from_trash(work->tree, name);
    }
    return error ? error : nk_dir_answer(work, NK_OK);
}
