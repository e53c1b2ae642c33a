# The simulator's truth, for the scripted operator and the test of success. Policies never get it.
std_msgs/Header header
geometry_msgs/Pose part
geometry_msgs/Pose fixture
float64[] joints  # The fixture's.
bool succeeded
