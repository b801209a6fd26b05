"""Runs a command, and prints its output, time and peak resident memory as JSON."""

import json
import resource
import subprocess
import sys
import time

start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True).stdout
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({"output": output.decode(), "seconds": seconds, "bytes": peak}))
