#!/bin/sh
# Run a command with its DDS traffic kept on this computer: as root, in a network of its own.
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
if [ "$(id -u)" = 0 ] && unshare -n ip link set lo up 2>/dev/null; then
    exec unshare -n sh -c 'ip link set lo up multicast on && exec "$@"' sh "$@"
fi
exec "$@"
