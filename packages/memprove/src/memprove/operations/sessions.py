"""Beginning and ending Sessions."""

import os
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from memprove.operations.vocabulary import Label, Statement, TaskWrite
from memprove.problems import problem
from memprove.quoting import numbers
from memprove.rules import checks
from memprove.rules.task import Role, Session
from memprove.store.memory import Memory
from memprove.store.visit import Visit, Write
from pm_core.host import Host
from pm_core.model import Request, parse
from pm_core.operation import operation
from pm_core.refusal import invalid
from pm_core.result import Committed

_VARIABLES = {
    "agent_name": "MEMPROVE_AGENT_NAME",
    "agent_role": "MEMPROVE_AGENT_ROLE",
    "parent_session": "MEMPROVE_PARENT_SESSION",
}


class Agent(Request):
    agent_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")] | None = None
    agent_role: Role | None = None
    parent_session: Label | None = Field(None, description="The Session that dispatched you.")


class BeginRequest(TaskWrite, Agent):
    new_task: Label | None = Field(None, description="The title of a Task to create.")
    description: Statement | None = None
    takeover: bool = Field(False, description="Abandon a dead predecessor's Session first.")

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if self.new_task and (self.task or self.takeover):
            raise ValueError("new_task excludes task and takeover")
        if self.description and not self.new_task:
            raise ValueError("description needs new_task")
        return self


class EndRequest(TaskWrite):
    session: Label | None = Field(None, description="A Session's number. By default, your own.")
    abandoned: bool = Field(False, description="Required to end another agent's Session.")
    reason: Statement | None = None


class SessionWritten(Committed):
    session: int
    session_id: str


@operation
def begin(host: Host, request: BeginRequest) -> SessionWritten:
    """Begin a Session on the current Task, on another, or on a new one."""
    visit = Visit(host, request.task, new=request.new_task is not None)
    workspace, context = visit.workspace, visit.context
    agent = _agent(request, context)
    pack = workspace.recall(workspace.last_pack)

    def decide(memory: Memory) -> Write:
        task, record = memory.task, dict[str, Any]()
        parent = agent.parent_session and memory.session(agent.parent_session, "parent_session").id
        checks.check_begin(task, None if request.takeover else memory.own)
        _require_left(memory)
        if request.takeover and (gone := _predecessor(memory, parent)):
            record["end"] = {"session": gone.id, "how": "abandoned", "reason": "taken over"}
        if request.new_task:
            record["task"] = {"title": request.new_task, "description": request.description}
        if task.state != "in_progress":
            record["move"] = {"to": "in_progress", "step": task.step + 1}
        session_id, read = host.ids(12), pack.get("task") == task.id
        record["by"] = session_id
        record["session"] = {
            "id": session_id,
            "name": agent.agent_name,
            "role": agent.agent_role or (agent.agent_name and "orchestrator"),
            "parent": parent,
            "resumed_from": {key: pack[key] for key in ("sequence", "digest")} if read else None,
        }
        return Write(record, {"session": len(task.sessions) + 1, "session_id": session_id})

    done = visit.commit("begin", request, decide, SessionWritten)
    declared = agent.model_dump(exclude={"parent_session"})
    workspace.keep(workspace.context, task=done.owner_id, session=done.session_id, **declared)
    workspace.keep("latest", task=done.owner_id)
    if pack:
        workspace.keep(workspace.last_pack)
    return done


def _agent(request: BeginRequest, context: dict[str, Any]) -> Agent:
    """What the request declares, or else the environment, or else this agent's last Session."""
    given = {key: getattr(request, key) or os.environ.get(name) for key, name in _VARIABLES.items()}
    if given["agent_name"] in (None, "", context.get("agent_name")):
        given = {key: value or context.get(key) for key, value in given.items()}
    agent = parse(Agent, {key: value for key, value in given.items() if value})
    if not agent.agent_name and (agent.agent_role or agent.parent_session):
        raise invalid("agent_name", "is required with a role or a parent Session.")
    return agent


def _require_left(memory: Memory) -> None:
    """Turning to another Task must not strand an open Session on the one before."""
    context = memory.visit.context
    if context.get("task", memory.task.id) != memory.task.id:
        before = Visit(memory.visit.host).open(memory.view)
        if not before.task.damage and not before.task.is_final:
            checks.require_no_session(before.own)


def _predecessor(memory: Memory, parent: str | None) -> Session | None:
    others = [session for session in memory.task.open_sessions() if session.id != parent]
    if memory.own in others:
        return memory.own
    if len(others) > 1:
        raise problem(
            "invalid_request",
            f"Several Sessions are open: {numbers((s.number for s in others), '')}.",
            "End the dead one with `memprove session end NUMBER --abandoned`, then begin.",
        )
    return others[0] if others else None


@operation
def end(host: Host, request: EndRequest) -> SessionWritten:
    """End your Session, or mark another agent's as abandoned."""

    def decide(memory: Memory) -> Write:
        checks.require_intact(memory.task)
        named = request.session
        session = memory.session(named) if named else checks.require_session(memory.own)
        if session.ended:
            message = f"Session {session.number} has already ended."
            raise problem("invalid_transition", message, "Run `memprove begin` to carry on.")
        if session is not memory.own and not request.abandoned:
            message = f"Session {session.number} is another agent's."
            raise problem("invalid_request", message, "If that agent is gone, add --abandoned.")
        how = "abandoned" if request.abandoned else "normally"
        record = {"end": {"session": session.id, "how": how, "reason": request.reason}}
        return Write(record, {"session": session.number, "session_id": session.id})

    return Visit(host, request.task).commit("end", request, decide, SessionWritten)
