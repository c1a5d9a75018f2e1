"""Real faults for a child process, each a `preexec_fn`."""

import ctypes
import os
import resource


def obey_permissions():
    """Make a child of root heed file modes as any user does."""
    if os.geteuid() == 0:
        pr_capbset_drop, cap_dac_override = 24, 1
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) == 0


def room_for(size):
    """No file may grow past this many bytes, as on a disk that is nearly full."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
