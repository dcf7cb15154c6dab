#include "signals.h"

#include "progress.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static int signal_fd = -1;

bool signals_catch(void)
{
    /* A closed pipe or a file size limit has to be an error that can be reported, not a death. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    signal_fd = signalfd(-1, &stops, SFD_CLOEXEC);
    return signal_fd >= 0 && pthread_sigmask(SIG_BLOCK, &stops, NULL) == 0;
}

int signals_wait(int fd)
{
    struct pollfd watched[] = {{fd, POLLIN, 0}, {signal_fd, POLLIN, 0}};
    for (;;) {
        struct signalfd_siginfo received;
        if (poll(watched, 2, progress_draw()) <= 0)
            continue;
        if (!watched[1].revents)
            return 0;
        if (read(signal_fd, &received, sizeof received) == sizeof received)
            return (int)received.ssi_signo;
    }
}
