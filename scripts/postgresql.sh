# The PostgreSQL server of the tests. Source it after common.sh.
# shellcheck shell=bash

# Prints the packages of this system's current server and its client.
postgresql_packages() {
    local version
    version=$(apt-cache depends postgresql 2>/dev/null | grep -oP 'Depends: postgresql-\K[0-9]+$') &&
        echo "postgresql-$version" "postgresql-client-$version"
}

# postgresql_download FOLDER
postgresql_download() {
    local packages
    read -ra packages < <(postgresql_packages) &&
        env --chdir="$1" apt-get --quiet download "${packages[@]}" >&2
}

# Prints the folder that holds Debian's PostgreSQL. Installing it would create a cluster and start a
# service, so it is only unpacked, under build/. The tests start it, as they crash and restore it.
postgresql_unpack() {
    local root=$PWD/build/tools/postgresql libraries package
    command -v apt-get >/dev/null || return
    if [[ ! -d $root ]]; then
        say "Unpacking PostgreSQL into $root"
        rm -rf "$root.new"
        mkdir -p "$root.new"
        # Only stale lists of packages make it need root.
        postgresql_download "$root.new" ||
            { as_root apt-get --quiet update >&2 && postgresql_download "$root.new"; } || return
        for package in "$root".new/*.deb; do
            dpkg-deb --extract "$package" "$root.new" || return
        done
        # Without its compiler of queries, the server needs no LLVM.
        rm -rf "$root".new/usr/lib/postgresql/*/lib/{bitcode,llvmjit*} "$root".new/usr/share/{doc,locale}
        mv "$root.new" "$root"
    fi
    mapfile -t libraries < <(for package in "$root"/*.deb; do
        dpkg-deb --field "$package" Depends | grep -oP '(^|, )\Klib(?!llvm)[^ ,]+'
    done | sort -u)
    install_packages "${libraries[@]}" tzdata >&2 || return
    echo "$root"
}
