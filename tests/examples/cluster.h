/* PostgreSQL clusters that listen only on a socket in their own folder, and end with the test. */
#pragma once

#include "page.h"

typedef struct cluster {
    const fixture *store; /* As the next process to start reaches it. */
    const char *home;     /* With the programs in bin/, and the cluster in data/. */
    process *server;
} cluster;

/* A machine with PostgreSQL and nk, and no data yet. */
cluster *cluster_create(const fixture *store);
/* Makes the data directory, and adds the lines to its postgresql.conf. */
void cluster_init(const cluster *self, unsigned segment_mib, const char *settings);
/* Does not wait. */
void cluster_start(cluster *self);
/* Until the server accepts writes, which is true, or has ended. */
bool cluster_await(const cluster *self);
/* SIGINT is a fast shutdown, and SIGQUIT is as a crash. */
void cluster_stop(const cluster *self, int signal_number);

/* Runs bash in the home folder, as the server's user. */
process *cluster_shell(const cluster *self, const char *script, words settings);
/* The rows of the last statement, without the last newline. */
const char *cluster_query(const cluster *self, const char *statements);
