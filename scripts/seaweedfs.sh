# The SeaweedFS server of the tests. Source it after servers.sh.
# shellcheck shell=bash

# It answers before it can store anything, so only a write shows that it is ready.
seaweedfs_is_ready() {
    local put=(--request PUT --aws-sigv4 aws:amz:us-east-1:s3 --user "$ACCESS_KEY:$SECRET_KEY"
        --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD')
    answers "http://127.0.0.1:$1/ready" "${put[@]}" || true
    answers "http://127.0.0.1:$1/ready/ready" "${put[@]}" --json '{}'
}

# seaweedfs_start PROGRAM FOLDER VARIABLE: starts a server, and exports its S3 port as VARIABLE.
seaweedfs_start() {
    local program=$1 folder=$2 port next service ports=()
    port=$(free_ports 8)
    next=$port
    for service in s3 filer volume master; do
        ports+=("-$service.port=$((next++))" "-$service.port.grpc=$next")
        server_litter+=("/tmp/seaweedfs-$service-grpc-$((next++)).sock")
    done
    # Each bucket takes volumes of its own, and by default seven at a time.
    server_start "$folder" WEED_MASTER_VOLUME_GROWTH_COPY_1=1 \
        AWS_ACCESS_KEY_ID="$ACCESS_KEY" AWS_SECRET_ACCESS_KEY="$SECRET_KEY" \
        "$program" -logtostderr server -dir=data -ip=127.0.0.1 -ip.bind=127.0.0.1 "${ports[@]}" \
        -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=256 -volume.max=4000 \
        -filer.localSocket=filer.sock -s3 -s3.localSocket=s3.sock -s3.port.iceberg=0
    server_await "$folder" seaweedfs_is_ready "$port"
    say "Started $program on http://127.0.0.1:$port"
    export "$3=$port"
}
