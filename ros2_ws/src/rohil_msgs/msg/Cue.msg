# What the operator is asked to do.
std_msgs/Header header
string role
string text
