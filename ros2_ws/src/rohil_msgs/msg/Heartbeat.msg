# Twice a second from each node, unless it is stuck or in a long computation.
string node
float32 cores                # CPU time for each second since the last one.
uint64 resident_bytes
