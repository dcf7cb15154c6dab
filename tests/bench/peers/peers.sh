# Gets the peers that conda-forge has. Source it after scripts/common.sh.
# shellcheck shell=bash

AWS_C_S3_VERSION=1.0.0
S5CMD_VERSION=2.3.0
# For Azure. Debian's rclone, which does the rest, has a library for it that Microsoft has retired.
# shellcheck disable=SC2034
NEW_RCLONE_VERSION=1.73.3

# Prints the folder of aws-c-s3 and s5cmd, and installs them under build/ if need be.
peers_from_conda() {
    local prefix=$PWD/build/tools/aws-c-s3-$AWS_C_S3_VERSION-s5cmd-$S5CMD_VERSION conda
    if [[ ! -x $prefix/bin/s5cmd ]]; then
        conda=$(type -P micromamba || type -P mamba || type -P conda) || return
        say "Installing aws-c-s3 and s5cmd from conda-forge into $prefix"
        rm -rf "$prefix"
        "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            "aws-c-s3=$AWS_C_S3_VERSION" "s5cmd=$S5CMD_VERSION" >&2 || return
    fi
    echo "$prefix"
}
