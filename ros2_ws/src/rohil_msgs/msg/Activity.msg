# What the control loop is doing, once a period.
string role                  # As in Cue.
string text
bool operator_in_control
