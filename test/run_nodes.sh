#!/bin/bash
# Generate our messages and actions, and run the node tests. Arguments go to pytest.
# They run on a sourced ROS 2, or else on wheels of rclpy, which need an x86_64 Python 3.12.
# NODE_PYTHON names such a Python, and nothing is skipped then. If it is emulated,
# NODE_TOOLCHAIN names a CMake file with the cross compilers and a native Python for the generators.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${NODE_PYTHON:-}
uv=.venv/main/bin/uv

skip() {
    echo "Node tests skipped: $1." >&2
    exit 0
}

prepend() {
    export "$1=$2${!1:+:${!1}}"
}

use_prefix() {
    prepend AMENT_PREFIX_PATH "$1"
    prepend CMAKE_PREFIX_PATH "$1"
    prepend LD_LIBRARY_PATH "$1/lib"
    prepend PYTHONPATH "$(echo "$1"/lib/python3*/site-packages)"
}

use_wheels() {
    "$uv" pip install --quiet --target "$1" --python-version 3.12 \
        --python-platform x86_64-manylinux_2_34 --requirement test/node_requirements.txt
    # They name the headers of the computer that built them. CMake finds ours by itself.
    sed -i 's|DIRECTORIES "/opt/python/.*"|DIRECTORIES ""|' "$1"/share/*/cmake/*_pyExport.cmake
    for libraries in "$1"/ros_*.libs; do prepend LD_LIBRARY_PATH "$libraries"; done
    prepend PYTHONPATH "$1"
    use_prefix "$1"
}

if [ -z "$python" ] && python3 -c 'import rclpy' 2>/dev/null; then
    python=$(command -v python3)
    folder=$PWD/.venv/nodes-${ROS_DISTRO:-ros}
else
    folder=$PWD/.venv/nodes-wheels
    if [ -z "$python" ]; then
        [ "$(uname -sm)" = "Linux x86_64" ] ||
            skip "no ROS 2 is sourced, and rclpy has wheels only for x86_64 Linux"
        type cmake c++ >/dev/null 2>&1 || skip "our messages need cmake and a C++ compiler"
        "$uv" venv --quiet --allow-existing --python 3.12 "$folder/python" ||
            skip "no ROS 2 is sourced, and the wheels of rclpy need Python 3.12"
        python=$folder/python/bin/python
        "$python" -c 'import os, sysconfig as s; os.stat(s.get_path("include") + "/Python.h")' \
            2>/dev/null || skip "our messages need Python's headers (python3-dev)"
    fi
    # Anywhere else in the source tree, CMake would refuse to export numpy's headers.
    use_wheels "$folder/install/wheels"
fi

echo "Generating the messages and actions in $folder"
mkdir -p "$folder"
{
    cmake -S . -B "$folder/build" -Wno-dev -DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$python" \
        -DCMAKE_INSTALL_PREFIX="$folder/install" ${NODE_TOOLCHAIN:+-C "$NODE_TOOLCHAIN"} &&
        cmake --build "$folder/build" --parallel "$(nproc)" --target install
} >"$folder/build.log" 2>&1 || {
    tail -n 60 "$folder/build.log"
    exit 1
}
use_prefix "$folder/install"
# A missing import would only skip the tests.
"$python" -c 'import rclpy, sensor_msgs.msg, visualization_msgs.msg, worm_bringup.action'
test/on_loopback.sh "$python" -m pytest test/nodes "$@"
