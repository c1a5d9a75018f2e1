"""What pm-case adds to `pm`."""

from pm_core.plugins import REFERENCE_IDENTIFIERS, Plugin

GUIDANCE = """\
To test how options interact, describe them as a model and `pm case create` a suite, or resume one
with `pm case packet ID --limit 5`. Review the factors, the constraints and what the model leaves
out. `pm case propose ID`, then `pm case select` it with the proposal and revision. Run the cases
with the project's own harness, since pm-case runs nothing, and `pm case record` each execution
under a stable `--op` key. Planned coverage is not execution, code coverage or correctness: report
gaps, exclusions and conflicts as they stand. After a stale write, reread before retrying; after a
lost answer, `pm case recover ID --op KEY`."""

_IDENTIFIERS = {
    "model": (*REFERENCE_IDENTIFIERS, "subject_digest", "strength"),
    "plan": ("algorithm", "case_ids", "effort", "model_digest"),
    "outcome": (
        *REFERENCE_IDENTIFIERS,
        *("case_id", "execution_id", "result", "observed_at", "oracle_digest", "subject_digest"),
    ),
    "field": ("model_digest", "oracle_digest", "subject_digest"),
}

plugin = Plugin(
    summary="Design combinatorial tests, and track which interactions were run.",
    operations={
        "create": "pm_case.operations.creation:create_case_model",
        "propose": "pm_case.operations.proposals:propose_cases",
        "select": "pm_case.operations.proposals:select_cases",
        "record": "pm_case.operations.recording:record_case_outcome",
        "coverage": "pm_case.operations.coverage:case_coverage",
        "explain": "pm_case.operations.explanation:explain_case_tuple",
        "packet": "pm_case.operations.packet:case_packet",
        "outcomes": "pm_case.operations.outcomes:case_outcomes",
        "pairs": "pm_case.operations.charts:case_factor_pairs",
        "curve": "pm_case.operations.charts:case_curve",
        "successor": "pm_case.operations.creation:create_successor",
        "recover": "pm_case.operations.recovery:recover_case_operation",
    },
    commands={
        "generate": "pm_case.cli.generate:generate",
        "measure": "pm_case.cli.measure:measure",
        "create": "pm_case.cli.create:create",
        "successor": "pm_case.cli.create:successor",
        "record": "pm_case.cli.record:record",
        "propose": "pm_case.cli.search:propose",
        "select": "pm_case.cli.search:select",
        "coverage": "pm_case.cli.coverage:coverage",
        "export": "pm_case.cli.export:export",
    },
    indexer="pm_case.storage:index_outcomes",
    unfinished="pm_case.storage:unfinished",
    guidance=GUIDANCE,
    identifiers=_IDENTIFIERS,
    views="pm_case.views:VIEWS",
)
