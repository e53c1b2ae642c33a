"""Thin ROS 2 nodes around the plain classes of the other packages."""
