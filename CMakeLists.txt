# The ROS 2 package: our messages and actions, the Python packages, the nodes and the launch files.
# pip uses setup.py instead, and installs what needs no ROS.
cmake_minimum_required(VERSION 3.20)
project(worm_bringup)

# --symlink-install is not to follow the link worm_bringup/config. This must come before ament's.
install(CODE "cmake_policy(SET CMP0009 NEW)")

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES std_msgs)

# This comes second, so that our worm_bringup/__init__.py replaces the empty generated one.
ament_get_python_install_dir(python_dir)
foreach(package worm_common worm_control gait_manager jansen_leg lift_planner worm_bringup)
  install(DIRECTORY ${package}/ DESTINATION ${python_dir}/${package}
    PATTERN "config" EXCLUDE PATTERN "*.pyc" EXCLUDE)
endforeach()
install(DIRECTORY config DESTINATION ${python_dir}/${PROJECT_NAME})
install(DIRECTORY launch DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)

function(install_program name module function destination)
  configure_file(resource/program.py.in programs/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/programs/${name} DESTINATION ${destination})
endfunction()

# install_nodes(FILE NAME...) makes each function NAME of worm_bringup/mains/FILE.py into worm_NAME.
function(install_nodes file)
  foreach(name ${ARGN})
    install_program(worm_${name} mains.${file} ${name} lib/${PROJECT_NAME})
  endforeach()
endfunction()

install_program(worm cli.main main bin)
install_program(worm cli.main main lib/${PROJECT_NAME})
install_nodes(worm simulator reference_generator adaptive_controller gait_manager)
install_nodes(worm odometry pilot drive_check)
install_nodes(servo servo)
install_nodes(dynamixel servo_bus servo_watch)
install_nodes(safety safety wait_for_drives)
install_nodes(leg leg_kinematics)
install_nodes(lift lift_planner)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  set(where WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} TIMEOUT 7200)
  ament_add_pytest_test(without_ros test ${where}
    ENV "PYTEST_ADDOPTS=--ignore=test/nodes --ignore=test/launch")
  ament_add_pytest_test(nodes test/nodes ${where})
  ament_add_pytest_test(launch test/launch ${where})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
