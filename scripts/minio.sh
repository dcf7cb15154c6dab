# The MinIO servers of the tests. Source it after servers.sh.
# shellcheck shell=bash

# shellcheck disable=SC2034 # For the scripts that source this file.
MINIO_VERSION=2025.01.20.14.49.07

# minio_start PROGRAM FOLDER VARIABLE [SCHEME]: starts a server, and exports its port as VARIABLE.
minio_start() {
    local program=$1 folder=$2 scheme=${4-http} port
    port=$(free_ports 1)
    # tests/store/service/object_options_test.c names this KMS key.
    server_start "$folder" MINIO_UPDATE=off MINIO_BROWSER=off MINIO_DOMAIN=localhost \
        MINIO_ROOT_USER="$ACCESS_KEY" MINIO_ROOT_PASSWORD="$SECRET_KEY" \
        MINIO_KMS_SECRET_KEY="nk-test-key:$(openssl rand -base64 32)" \
        "$program" server --address "127.0.0.1:$port" --certs-dir "$folder/certs" "$folder/data"
    # It listens before it can serve.
    server_await "$folder" answers "$scheme://127.0.0.1:$port/minio/health/cluster" \
        --cacert "$folder/authority.pem"
    say "Started $program on $scheme://127.0.0.1:$port"
    export "$3=$port"
}

# As minio_start, with a certificate for 127.0.0.1 from a new authority, FOLDER/authority.pem.
minio_start_with_tls() {
    mkdir -p "$2/certs"
    new_server_certificate "$2" "$2/certs/private.key" "$2/certs/public.crt"
    minio_start "$@" https
}
