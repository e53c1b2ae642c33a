"""Our side of the Isaac Gym back end. The side that imports it is `rohil_worker.isaac`."""
