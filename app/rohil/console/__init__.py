"""The operator's web console. The node `rohil_nodes.console` feeds it from ROS."""
