#include "store/s3/clock.h"

#include "runtime/root.h"

#include <stdlib.h>

/* Stores allow 5 to 15 minutes. Less than this may be the reply's time on its way. */
#define TOLERANCE_S 60
/* A signature has four digits for the year. */
#define YEAR_9000 INT64_C(221845392000)

time_t nk_clock_now(const nk_clock *clock, const nk_job *job)
{
    return (time_t)(nk_loop_wall_clock(nk_job_loop(job)) / 1000) + clock->offset;
}

bool nk_clock_correct(nk_clock *clock, nk_clock used, const nk_job *job, const nk_exchange *reply)
{
    time_t date = nk_header_time(reply, "date"), error = date - nk_clock_now(&used, job);
    if (date < 0 || date > YEAR_9000 || llabs(error) <= TOLERANCE_S)
        return false;
    clock->offset = used.offset + error;
    return true;
}

time_t nk_header_time(const nk_exchange *reply, const char *name)
{
    const char *date = nk_exchange_header(reply, name);
    return date ? curl_getdate(date, NULL) : -1;
}
