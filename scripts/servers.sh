# Gets, starts and stops the servers of the tests. Source it after common.sh.
# shellcheck shell=bash

# tests/support/bucket.h has the same credentials.
# shellcheck disable=SC2034 # The scripts of the servers use them.
{
    ACCESS_KEY=nk-test
    SECRET_KEY=nk-test-secret
}
server_pids=()
# Files that a server makes outside its folder.
server_litter=()

# from_conda PACKAGE VERSION PROGRAM: prints the program's path, and installs it under build/ if
# need be.
from_conda() {
    local prefix=$PWD/build/tools/$1-$2 conda
    if [[ ! -x $prefix/bin/$3 ]]; then
        conda=$(type -P micromamba || type -P mamba || type -P conda) || return
        say "Installing $1 $2 from conda-forge into $prefix"
        rm -rf "$prefix"
        "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            "$1=$2" >&2 || return
    fi
    echo "$prefix/bin/$3"
}

is_listening() {
    (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# free_ports COUNT: prints the first of that many ports in a row that have no listener, below the
# range that Linux gives to outgoing connections.
free_ports() {
    local first port
    while first=$((20000 + RANDOM % 12000)); do
        for ((port = first; port < first + $1; port++)); do
            is_listening $port && continue 2
        done
        break
    done
    echo "$first"
}

# server_start FOLDER [NAME=VALUE...] COMMAND...: runs it in the background, logging to FOLDER/log.
# An empty environment keeps the caller's own settings out of it.
server_start() {
    mkdir -p "$1/data"
    env --chdir="$1" --ignore-environment HOME="$1" "${@:2}" >"$1/log" 2>&1 &
    server_pids+=($!)
}

# server_await FOLDER CHECK...: waits until the check of the server that was started last passes.
server_await() {
    local limit=$((SECONDS + 60))
    until "${@:2}" >/dev/null 2>&1; do
        if ((SECONDS > limit)) || ! kill -0 "${server_pids[-1]}" 2>/dev/null; then
            cat "$1/log" >&2
            die "The server in $1 did not start"
        fi
        sleep 0.1
    done
}

# answers URL [CURL_OPTION...]: whether the reply is a success.
answers() {
    curl --disable --noproxy '*' --fail --max-time 10 "$@"
}

# new_certificate KEY CERTIFICATE SUBJECT [OPENSSL_OPTION...]
new_certificate() {
    local output
    output=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 7 \
        -keyout "$1" -out "$2" -subj "$3" "${@:4}" 2>&1) || die "$output"
}

# new_server_certificate FOLDER KEY CERTIFICATE: for 127.0.0.1, from a new FOLDER/authority.pem.
new_server_certificate() {
    new_certificate "$1/authority.key" "$1/authority.pem" "/CN=nk test authority"
    new_certificate "$2" "$3" "/CN=nk test store" -CA "$1/authority.pem" -CAkey "$1/authority.key" \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
}

# The data is thrown away, so there is no orderly shutdown to wait for.
servers_stop() {
    local pid
    for pid in "${server_pids[@]}"; do
        kill -KILL "$pid" || true
        wait "$pid" || true
    done 2>/dev/null
    rm -f "${server_litter[@]}"
}
