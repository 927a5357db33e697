#!/bin/bash
# On ARM, put the x86_64 wheels of rclpy under qemu, and write FOLDER/python to run them.
set -euo pipefail
folder=$1
CONDA_OVERRIDE_GLIBC=2.34 micromamba create --quiet --yes --prefix "$folder/x86" \
    --platform linux-64 --channel conda-forge python=3.12 'sysroot_linux-64>=2.34' libstdcxx
.venv/main/bin/uv pip install --quiet --target "$folder/wheels" --python-version 3.12 \
    --python-platform x86_64-manylinux_2_34 --requirement test/node_requirements.txt
libraries=$(printf '%s:' "$folder"/wheels/ros_*.libs "$folder"/wheels/lib)$folder/x86/lib
# Emulated processes do not find each other over UDP, so they use shared memory and no network.
# -0 makes this script sys.executable, so that the tests' child processes are emulated too.
cat >"$folder/python" <<END
#!/bin/sh
exec qemu-x86_64-static -L $folder/x86/x86_64-conda-linux-gnu/sysroot -0 $folder/python \\
    -E LD_LIBRARY_PATH=$libraries -E PYTHONHOME=$folder/x86 \\
    -E PYTHONPATH=$folder/wheels/lib/python3.12/site-packages:$folder/wheels \\
    -E AMENT_PREFIX_PATH=$folder/wheels -E PYTHONPYCACHEPREFIX=$folder/bytecode \\
    -E FASTDDS_BUILTIN_TRANSPORTS=SHM -E ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET \\
    -U PYTHONDONTWRITEBYTECODE $folder/x86/bin/python3.12 "\$@"
END
chmod +x "$folder/python"
