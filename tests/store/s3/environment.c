#include "environment.h"

#include <stdlib.h>

int reset_environment(void **state)
{
    return clearenv() || setenv("AWS_EC2_METADATA_DISABLED", "true", 1) ||
           setenv("AWS_ACCESS_KEY_ID", "KEYID", 1) || setenv("AWS_SECRET_ACCESS_KEY", "hunter2", 1);
}
