<?xml version="1.0"?>
<package format="3">
  <name>worm_bringup</name>
  <version>0.1.0</version>
  <description>A crawling worm, a Jansen leg and a lift planner for ROS 2</description>
  <maintainer email="maintainers@users.noreply.wormbringup.example">The maintainers</maintainer>
  <license>Apache-2.0</license>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
