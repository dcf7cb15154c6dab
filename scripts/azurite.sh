# Azurite, Microsoft's emulator of Azure Blob Storage. Source it after servers.sh.
# shellcheck shell=bash

AZURITE_VERSION=3.37.0
NODE_VERSION=22
# tests/support/bucket.h has the same account.
AZURE_ACCOUNT=nktest
AZURE_KEY=$(printf %s "$SECRET_KEY" | base64)

# Installs it under build/ if need be, and sets `azurite` to its command.
azurite_install() {
    local node prefix=$PWD/build/tools/azurite-$AZURITE_VERSION
    node=$(from_conda nodejs $NODE_VERSION node) || return
    if [[ ! -e $prefix/installed ]]; then
        say "Installing Azurite $AZURITE_VERSION with npm into $prefix"
        PATH=${node%/*}:$PATH npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund \
            --no-update-notifier --loglevel error "azurite@$AZURITE_VERSION" >&2 || return
        touch "$prefix/installed"
    fi
    azurite=("$node" "$prefix/node_modules/azurite/dist/src/blob/main.js")
}

# azurite_start FOLDER VARIABLE [OPTION...]: starts a server, and exports its port as VARIABLE.
azurite_start() {
    local port
    port=$(free_ports 1)
    server_start "$1" AZURITE_ACCOUNTS="$AZURE_ACCOUNT:$AZURE_KEY" "${azurite[@]}" \
        --blobHost 127.0.0.1 --blobPort "$port" --blobKeepAliveTimeout 600 --location "$1/data" \
        --disableTelemetry --skipApiVersionCheck --silent "${@:3}"
    server_await "$1" is_listening "$port"
    say "Started Azurite on 127.0.0.1:$port"
    export "$2=$port"
}

# The same, with a certificate from FOLDER/authority.pem. Only then does it take tokens.
azurite_start_with_tls() {
    mkdir -p "$1"
    new_server_certificate "$1" "$1/private.key" "$1/public.crt"
    azurite_start "$@" --oauth basic --key "$1/private.key" --cert "$1/public.crt"
}
