"""Camera intrinsics, hand-eye calibration and marker poses."""
