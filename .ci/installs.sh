#!/bin/bash
# installs.sh PYTHON FOLDER: a wheel and a git URL run all three machines, without the extras and
# then with them. Each is read-only, in a clean environment, with an empty cache.
set -euo pipefail
python=$(realpath --no-symlinks "$1") work=$2 root=$PWD
"$python" -m build --outdir "$work/dist" >/dev/null

install() {
    chmod -R u+w "$installed"
    "$installed/bin/pip" install --quiet "worm_bringup$1 @ $source"
    chmod -R a-w "$installed"
}

three_machines() {
    worm sim
    worm leg fit example
    worm lift plan --payload 20 --load-at 0.4,0.2 --out lift
}

for source in file://"$(echo "$work"/dist/*.whl)" "git+file://localhost$root"; do
    installed=$(mktemp -d -p "$work")
    "$python" -m venv "$installed"
    (
        cd "$(mktemp -d -p "$work")"
        export PATH=$installed/bin:$PATH XDG_CACHE_HOME=$PWD/cache
        install ""
        three_machines
        worm sim desk --set physics=mujoco && exit 1 || [ $? = 2 ]

        install "[c3d,gymnasium,mujoco,robots]"
        three_machines
        worm sim desk --set physics=mujoco
        worm lift verify lift/lift.json
        WORM_COMPILE=0 python -c 'import c3d, gymnasium, trimesh
gymnasium.make("worm_bringup.environment:Worm-v0").reset()'
    )
done
