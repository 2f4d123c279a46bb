# Shared by the scripts beside it. They need root on Debian 12, and keep downloads between runs.
set -euo pipefail

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${DOME_CHECK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dome-checks}
python=${PYTHON:-$repository/.venv/bin/python}

if ((EUID != 0)); then
    echo "error: $0 needs root, for debootstrap and namespaces" >&2
    exit 2
fi
mkdir -p "$cache"

install_packages() {
    if [[ $(dpkg --status "$@" 2> /dev/null | grep -c '^Status: .* ok installed$') != "$#" ]]; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install --yes -qq --no-install-recommends "$@"
    fi
}

# bootstrap NAME OPTION...: a minimal Debian in $cache/NAME. A broken-off one is made again.
bootstrap() {
    local root=$cache/$1
    shift
    if [[ $(cat "$root.done" 2> /dev/null) != "$*" ]]; then
        echo "Downloading Debian into $root"
        rm -rf --one-file-system "$root" "$root.done"
        unshare --mount debootstrap --variant=minbase "$@" bookworm "$root" > "$root.log"
        echo "$*" > "$root.done"
    fi
}

# unpack ROOT MACHINE: readies a foreign Debian for QEMU, which it leaves as /qemu. The packages are
# unpacked, not installed: install scripts would need QEMU registered with the kernel.
unpack() {
    local package library
    if [[ ! -e $1/qemu ]]; then
        for package in "$1"/var/cache/apt/archives/*.deb; do
            dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$1"
        done
        for library in "$1"/usr/lib/*/{blas/libblas,lapack/liblapack}.so.3; do
            ln -sfr "$library" "$(dirname "$library")/.."
        done
        cp "/usr/bin/qemu-$2-static" "$1/qemu"
    fi
}
