"""What a workcell is: task and bench files, devices, safety and the one environment."""
