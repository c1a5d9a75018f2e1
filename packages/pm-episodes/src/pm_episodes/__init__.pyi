from .adapter import (
    EpisodeRuntimeAdapter as EpisodeRuntimeAdapter,
    Executed as Executed,
    RecordedState as RecordedState,
    Reset as Reset,
)
from .agent import Agent as Agent, EpisodeOver as EpisodeOver, Reply as Reply
from .checking import check_specification as check_specification
from .conformance import NonConforming as NonConforming, check_adapter as check_adapter
from .contracts.observation import (
    ObservationContract as ObservationContract,
    define_observation_contract as define_observation_contract,
    describe_observation_cost as describe_observation_cost,
    serve_declared_observation as serve_declared_observation,
)
from .contracts.recipe import Recipe as Recipe, Sources as Sources
from .contracts.specification import (
    EpisodeSpecification as EpisodeSpecification,
    define_episode_specification as define_episode_specification,
    load_specification as load_specification,
)
from .contracts.verdict import (
    Verdict as Verdict,
    VerdictContract as VerdictContract,
    define_verdict_contract as define_verdict_contract,
    evaluate_verdict as evaluate_verdict,
)
from .evaluation.evaluating import evaluate_policy as evaluate_policy
from .evaluation.tasks import load_tasks as load_tasks
from .families import generate_task as generate_task
from .replay import replay_episode as replay_episode
from .running import (
    play_actions as play_actions,
    run_episode as run_episode,
)
from .session import EpisodeSession as EpisodeSession, open_pm_episode as open_pm_episode
from .tracker.adapter import TrackerAdapter as TrackerAdapter
from .trajectory import EpisodeRecord as EpisodeRecord, load_record as load_record
