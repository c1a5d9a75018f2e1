"""Racing and killing writer processes.

A writer is a script that takes NAME, START and STOP, makes writes START to STOP under keys that
begin with NAME, and prints each number once that write is acknowledged.
"""

import random
import subprocess
import time


def start_writer(user, script, *arguments):
    return user.start("python", "-c", script, *arguments, stdout=subprocess.PIPE)


def race_16(user, script, writes):
    """Two processes share each of the names w0 to w7, so every request races its own retry."""
    writers = [start_writer(user, script, f"w{n % 8}", 0, writes) for n in range(16)]
    assert [len(each.communicate()[0].split()) for each in writers] == [writes] * 16


def kill_at_random(user, script, times):
    """Kill and restart the writer `w`, and return how many of its writes were acknowledged."""
    draw, acknowledged = random.Random(0), 0
    for _ in range(times):
        with start_writer(user, script, "w", acknowledged, 10**6) as process:
            first = process.stdout.readline()
            time.sleep(draw.uniform(0, 0.01))
            process.kill()
            acknowledged = int((first + process.stdout.read()).split()[-1]) + 1
    return acknowledged
