"""A process together with all that it starts, on POSIX and on Windows.

In a group of its own, a policy is not sent the terminal's Ctrl-C, which would pass for a crash.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    def end_group(leader: int) -> None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)

else:
    OWN_GROUP: dict[str, Any] = {"start_new_session": True}

    def end_group(leader: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)
