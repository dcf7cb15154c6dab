/* A store on a local directory. Objects are plain files under their names. The rest is in .nk/,
 * and every later version has to read it and share its locks:
 *
 *   format, keys/<hash>   records, each replaced whole by a rename
 *   locks/<xx>            flock for the names whose SHA-256 begins with these two hex digits
 *   locks/<xx>.new        the record that the holder of that lock is writing
 *   uploads/<id>/data     an open upload, which one rename publishes
 *   uploads/<id>/etag     a symbolic link that spells the ETag; without data, proof of publication
 *   uploads/<id>/etag.*   such a link on its way into place
 *   trash/<id>            an aborted upload that is being deleted */
#pragma once

#include "store/store.h"

/* Opens an existing directory as a store. Writes nothing. */
nk_error *nk_dir_open(nk_store **store, const char *path);
