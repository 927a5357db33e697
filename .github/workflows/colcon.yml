name: colcon test

on: [push, pull_request]

jobs:
  jazzy:
    runs-on: ubuntu-24.04
    container:
      image: ros:jazzy
      options: --cap-add SYS_NICE --ulimit rtprio=99
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/worm_bringup
      - name: Install dependencies
        run: |
          # New ROS packages can lack symbols in the older ones of the image.
          apt-get update && apt-get upgrade --yes
          rosdep update
          rosdep install --from-paths src --ignore-src --default-yes
          apt-get install --yes python3-pip
          pip install --break-system-packages "numpy<2" c3d rosbags
      - name: Build and test
        env:
          ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
