"""Learning. It knows Gymnasium spaces, not robots, simulators or ROS."""
