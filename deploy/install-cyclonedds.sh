#!/bin/sh
# install-cyclonedds.sh FOLDER: a Python environment with cyclonedds, for a board with Debian 12 or
# Raspberry Pi OS, where PyPI has no wheel. It compiles only the binding, against Debian's library:
#   apt install cyclonedds-dev cyclonedds-tools gcc python3-dev python3-pip python3-venv python3-wheel
set -eu
environment=${1:?give the folder to make, such as /opt/dome}

python3 -m venv --system-site-packages --without-pip "$environment"
# The binding looks for include, bin and lib in one folder, and keeps the path that it finds.
home=$(realpath "$environment")/cyclonedds
mkdir -p "$home"
ln -sfn /usr/include /usr/bin "$home"
ln -sfn "/usr/lib/$(gcc -print-multiarch)" "$home/lib"
# The version must be that of Debian's library. Its one dependency serves only its command line.
CYCLONEDDS_HOME=$home "$environment/bin/python" -m pip install --no-deps --no-build-isolation \
    cyclonedds==0.10.2
"$environment/bin/python" -c 'import cyclonedds.domain'
