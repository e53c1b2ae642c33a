"""Teach a Franka Panda a task in minutes."""

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
"""Our processes share few cores, and a second thread on a busy one is far slower than none."""
