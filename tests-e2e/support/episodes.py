"""Policies for the sample episode, and a Dask cluster that only this machine can reach."""

from contextlib import contextmanager

POLICIES = """
import asyncio, os, subprocess, sys, time

def solve(agent):
    print("a policy may print")
    agent.call("close", {"id": "signin", "reason": "Repeats login", "cancel": True})
    agent.finish()

def erratic(agent):
    agent.observe()
    match agent.trial:
        case 2: os._exit(9)
        case 4: time.sleep(600)
        case 6: raise KeyError("lost")
        case 7: agent.finish()
        case 8: sys.exit(0)
        case _: solve(agent)

def sign(agent):
    agent.call("comment", {"id": "login", "text": str(os.getpid())})

def spawn(agent):
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    agent.call("comment", {"id": "login", "text": str(helper.pid)})
    helper.wait()

def sloppy(agent):
    for action in ({1, 2}, float("nan"), "text", {"action": "get", "input": {"id": 2**70}}):
        agent.step(action)
    while True:
        agent.call("list")

def abandon(agent):
    if os.fork() == 0:
        time.sleep(600)
    os._exit(3)

def shout(agent):
    agent.step("x" * 2**26)
    raise ValueError("password=" + "hunter2hunter2 " * 999)

def straggle(agent):
    if agent.trial == 1:
        straggle.earlier = agent
    else:
        straggle.earlier.call("comment", {"id": "login", "text": "Late"})

def diarise(agent):
    diarise.file = open("diary", "w")
    diarise.file.write("not flushed")

async def gather(agent):
    async def look():
        while True:
            agent.call("list")
    async with asyncio.TaskGroup() as group:
        group.create_task(look())

def needy(agent):
    while agent.trial > 2 and not os.path.exists("ready"):
        time.sleep(0.05)
    if agent.trial == 1 and not os.path.exists("ready") and not os.path.exists("patient"):
        raise ConnectionError
    solve(agent)
"""


@contextmanager
def loopback_cluster(workers):
    """A client of real worker processes. There is no dashboard, and no port but on loopback."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Even with no dashboard the scheduler answers health checks, by default on port 8787.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=workers, scheduler_kwargs=scheduler, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
