# An episode that has just ended, and was not discarded.
bool demonstration
bool succeeded
uint32 steps
uint32 operator_steps
float32 seconds
