# Send one every control period: after 0.3 s without one, the arm holds.
std_msgs/Header header
string commander             # As given to arm/enable. Any other is ignored.
uint64 sequence
bool has_target              # Without a target, the arm holds.
geometry_msgs/Pose target    # In the base frame.
int8 grip                    # -1 closes, 1 opens, 0 leaves the gripper as it is.
float64 speed_share 1.0      # Of the speed limits, up to 1.
