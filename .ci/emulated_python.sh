#!/bin/bash
# On ARM, write FOLDER/python: an x86_64 Python 3.12 under qemu, for the wheels of rclpy.
# FOLDER/cross.cmake builds our messages for it.
set -euo pipefail
folder=$1
CONDA_OVERRIDE_GLIBC=2.34 micromamba create --quiet --yes --prefix "$folder/x86" \
    --platform linux-64 --channel conda-forge python=3.12 'sysroot_linux-64>=2.34' libstdcxx
sysroot=$folder/x86/x86_64-conda-linux-gnu/sysroot
x86_64-linux-gnu-gcc -shared -fPIC -o "$folder/multicast.so" .ci/multicast_interface.c
mkdir -p "$sysroot/etc"
echo "$folder/multicast.so" >"$sysroot/etc/ld.so.preload" # which only emulated programs read
# -0 makes this script sys.executable, so that the tests' child processes are emulated too.
cat >"$folder/python" <<END
#!/bin/sh
exec qemu-x86_64-static -L $sysroot -0 $folder/python -E PYTHONHOME=$folder/x86 \\
    -E LD_LIBRARY_PATH="\$LD_LIBRARY_PATH:$folder/x86/lib" -E PYTHONPYCACHEPREFIX=$folder/bytecode \\
    -U PYTHONDONTWRITEBYTECODE $folder/x86/bin/python3.12 "\$@"
END
chmod +x "$folder/python"

# Emulated, the generators are many times slower. What they write is the same on ARM.
micromamba create --quiet --yes --prefix "$folder/native" --channel conda-forge python=3.12
cat >"$folder/cross.cmake" <<END
set(CMAKE_C_COMPILER x86_64-linux-gnu-gcc CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER x86_64-linux-gnu-g++ CACHE FILEPATH "")
set(Python3_EXECUTABLE $folder/native/bin/python CACHE FILEPATH "" FORCE)
set(Python3_INCLUDE_DIR $folder/x86/include/python3.12 CACHE PATH "")
set(Python3_NumPy_INCLUDE_DIR \${CMAKE_INSTALL_PREFIX}/wheels/numpy/core/include CACHE PATH "")
END
