# One reading of the arm. The tool is the point between the fingertips; everything is in the base frame.
std_msgs/Header header
geometry_msgs/Pose pose
geometry_msgs/Twist twist
geometry_msgs/Wrench wrench  # What the surroundings exert on the tool, less the tare.
float64[7] joints
float64 gripper              # Opening, from 0 to 1.
string fault                 # Why the arm does not follow commands; empty while it does.
