from .operations.claims import checkpoint as checkpoint, decide as decide
from .operations.rerunning import rerun as rerun
from .operations.resuming import (
    read_claims as read_claims,
    read_pack as read_pack,
    read_text as read_text,
    resume as resume,
)
from .operations.running import run as run
from .operations.sessions import begin as begin, end as end
from .operations.sharing import sync as sync
from .operations.tasks import (
    complete as complete,
    list_tasks as list_tasks,
    transition as transition,
    verify_ledger as verify_ledger,
)
from .problems import Problem as Problem
from .workspace import open_workspace as open_workspace
