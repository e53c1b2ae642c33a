<?xml version="1.0"?>
<package format="3">
  <name>rohil</name>
  <version>0.1.0</version>
  <description>Teach a Franka Panda a task in minutes: launch files and the entry script.</description>
  <maintainer email="maintainers@users.noreply.rohil.example">The rohil maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rmw_fastrtps_cpp</exec_depend>
  <exec_depend>rohil_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <export><build_type>ament_cmake</build_type></export>
</package>
