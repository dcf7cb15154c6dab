#include "cast.h"

const struct cast cast = {"az://container/prefix",
                          "AZURE_STORAGE_SERVICE_ENDPOINT",
                          UPLOAD ",op,",
                          {{.etag = FIRST_ETAG}, {.etag = SECOND_ETAG}}};
