# Gets, starts and stops the MinIO servers of the tests. Source it after common.sh.
# shellcheck shell=bash

# tests/support/bucket.h has the same credentials.
MINIO_USER=nk-test
MINIO_PASSWORD=nk-test-secret
minio_pids=()

# minio_from_conda VERSION: prints the program's path, and installs it under build/ if need be.
minio_from_conda() {
    local prefix=$PWD/build/tools/minio-$1 conda
    if [[ ! -x $prefix/bin/minio ]]; then
        conda=$(type -P micromamba || type -P mamba || type -P conda) || return
        say "Installing minio-server $1 from conda-forge into $prefix"
        rm -rf "$prefix"
        "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            "minio-server=$1" >&2 || return
    fi
    echo "$prefix/bin/minio"
}

is_listening() {
    (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# Prints a port that has no listener, below the range that Linux gives to outgoing connections.
free_port() {
    local port
    while port=$((20000 + RANDOM % 12000)) && is_listening "$port"; do :; done
    echo "$port"
}

# MinIO listens before it can serve.
minio_is_ready() (
    exec 3<>"/dev/tcp/127.0.0.1/$1" &&
        printf 'GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n' >&3 &&
        read -r -t 5 _ status _ <&3 && [[ $status == 200 ]]
) 2>/dev/null

# minio_start PROGRAM FOLDER VARIABLE: starts a server, and exports its port as VARIABLE.
minio_start() {
    local program=$1 folder=$2 port limit=$((SECONDS + 60))
    port=$(free_port)
    mkdir -p "$folder/data"
    # An empty environment keeps the caller's own MinIO settings out of it.
    env -i HOME="$folder" MINIO_UPDATE=off MINIO_BROWSER=off \
        MINIO_ROOT_USER=$MINIO_USER MINIO_ROOT_PASSWORD=$MINIO_PASSWORD \
        "$program" server --address "127.0.0.1:$port" "$folder/data" >"$folder/log" 2>&1 &
    minio_pids+=($!)
    until minio_is_ready "$port"; do
        if ((SECONDS > limit)) || ! kill -0 "${minio_pids[-1]}" 2>/dev/null; then
            cat "$folder/log" >&2
            die "$program did not start"
        fi
        sleep 0.1
    done
    say "Started $program on 127.0.0.1:$port"
    export "$3=$port"
}

# The data is thrown away, so there is no orderly shutdown to wait for.
minio_stop_all() {
    local pid
    for pid in "${minio_pids[@]}"; do
        kill -KILL "$pid" || true
        wait "$pid" || true
    done 2>/dev/null
}
