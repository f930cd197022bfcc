import subprocess
import sys

FIVE_THREADS_IN_TURN = """
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from warnd.core.threads import share_one_heap

def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256

def job():
    return len(b"x" * 20_000_000)

share_one_heap()
job(), job()
before_mb, threads = resident_mb(), [ThreadPoolExecutor(1) for _ in range(5)]
for thread in threads:
    thread.submit(job).result()
print(resident_mb() - before_mb)
"""


def test_threads_that_take_turns_at_a_large_job_keep_no_memory_each():
    growth_mb = float(subprocess.check_output([sys.executable, "-c", FIVE_THREADS_IN_TURN]))
    assert growth_mb < 20  # a heap for each thread would keep 5 x 20 MB
