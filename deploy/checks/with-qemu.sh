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
    if [[ ! -e $root/qemu ]]; then
        # Unpacked, not installed: install scripts would need QEMU registered with the kernel.
        for package in "$root"/var/cache/apt/archives/*.deb; do
            dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
        done
        for library in "$root"/usr/lib/*/{blas/libblas,lapack/liblapack}.so.3; do
            ln -sfr "$library" "$(dirname "$library")/.."
        done
        cp "/usr/bin/qemu-${board#*:}-static" "$root/qemu"
    fi
done
DOME_BOARDS=$cache "$@"
