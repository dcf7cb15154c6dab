# What the scripts share. Source it from the root of the repository.
# shellcheck shell=bash

# shellcheck disable=SC2034 # Each script that sources this file uses some of these.
{
    BUILD_PACKAGES=(gcc libc6-dev make cmake pkg-config
        libcurl4-openssl-dev libssl-dev libjansson-dev libexpat1-dev libisal-dev)
    TEST_PACKAGES=(libcmocka-dev libsqlite3-dev rclone groff-base zsh curl openssl tinyproxy-bin
        python3-jsonschema jq ca-certificates)
    LINT_PACKAGES=(clang-format clang-tidy shellcheck)
}

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This system has no apt. Assuming that it has the likes of: $*"
        return
    fi
    local package missing=() apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes)
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing with apt: ${missing[*]}"
    "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends "${missing[@]}"
}

# build FOLDER CMAKE_OPTION...
build() {
    say "Building in $1"
    cmake -S . -B "$@" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF
    cmake --build "$1" --parallel "$(nproc)"
}
