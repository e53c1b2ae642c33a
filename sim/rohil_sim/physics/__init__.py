"""What moves the benches: MuJoCo in this process or in a worker, MuJoCo Warp, or Isaac Gym."""
