"""Checking that input past a limit is refused before it costs much."""

import resource

MEMORY_BYTES, CPU_SECONDS = 2**30, 20


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def refuses(user, *command, code, naming, exit=2, **options):
    """Run a command line under the caps. It must refuse with `code`, and name its limit.

    A process that reaches a cap dies or reports another code, and so fails this check.
    """
    done = user.run(*command, exit=exit, preexec_fn=capped, **options)
    said = done.stdout + done.stderr
    assert code in said, said
    assert naming in said, said
    assert len(said) < 2000, "a refusal does not repeat its input"


def sparse_file(path, size):
    """A file of `size` bytes that takes no room."""
    with path.open("wb") as file:
        file.truncate(size)
    return path
