#!/bin/sh
# Print the Python that can run the node tests, or say why there is none.
set -eu
if python3 -c 'import rclpy' 2>/dev/null; then
    command -v python3
elif [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "Node tests skipped: no ROS 2 is sourced, and rclpy has wheels only for x86_64 Linux." >&2
elif .venv/main/bin/uv venv --quiet --allow-existing --python 3.12 .venv/nodes >&2; then
    .venv/main/bin/uv pip install --quiet --python .venv/nodes -r test/node_requirements.txt >&2 || echo false
    echo .venv/nodes/bin/python
else
    echo "Node tests skipped: no ROS 2 is sourced, and the wheels of rclpy need Python 3.12." >&2
fi
