#!/bin/bash
# with-qemu.sh COMMAND...: runs the command with DOME_BOARDS naming a folder that holds Debian for
# arm64 and for armhf, each with only the packages that docs/boards.md asks for, and /qemu.
source "$(dirname "$0")/common.sh"

install_packages debootstrap qemu-user-static
for board in arm64:aarch64 armhf:arm; do
    architecture=${board%:*}
    root=$cache/$architecture
    bootstrap "$architecture" --foreign --arch="$architecture" \
        --include=python3,python3-zmq,python3-msgpack,python3-numpy
    unpack "$root" "${board#*:}"
done
DOME_BOARDS=$cache "$@"
