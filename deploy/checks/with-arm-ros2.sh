#!/bin/bash
# with-arm-ros2.sh COMMAND...: follows the route for 64-bit boards in docs/ros2.md, in Debian for
# arm64, then runs the command with DOME_ARM_ROOT naming that system. Its Python is in /opt/dome.
source "$(dirname "$0")/common.sh"

install_packages debootstrap qemu-user-static
root=$cache/arm64-ros2
bootstrap arm64-ros2 --foreign --arch=arm64 \
    --include=python3,python3-zmq,python3-msgpack,python3-numpy,python3-pip,python3-venv,python3-wheel,python3-dev,gcc,cyclonedds-dev,cyclonedds-tools
unpack "$root" aarch64

if [[ ! -e $root/built ]]; then
    install -D "$repository/deploy/install-cyclonedds.sh" "$root/build/install-cyclonedds.sh"
    # Downloaded out here, where pip knows its index. The variable lets it do so without the library.
    BUILDING_SDIST=1 "$python" -m pip download --quiet --dest "$root/build" \
        --no-deps --no-binary cyclonedds cyclonedds==0.10.2
    echo "Building cyclonedds for arm64, under emulation"
    # The build starts other ARM programs, so the kernel must hand those to QEMU. Since Linux 6.7
    # it can be told so for one user namespace alone.
    mkdir -p "$root/mnt"
    unshare --map-root-user --mount --net sh -ec '
        mount -t binfmt_misc none "$0/mnt"
        cat /usr/lib/binfmt.d/qemu-aarch64.conf > "$0/mnt/register"
        chroot "$0" env -i HOME=/root PATH=/usr/bin:/bin PIP_NO_INDEX=1 PIP_FIND_LINKS=/build \
            sh /build/install-cyclonedds.sh /opt/dome' "$root"
    touch "$root/built"
fi
DOME_ARM_ROOT=$root "$@"
