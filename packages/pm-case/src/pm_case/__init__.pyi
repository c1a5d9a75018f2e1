from .fingerprints import digest_files as digest_files, digest_name as digest_name
from .formats.models import ModelOptions as ModelOptions, read_model_file as read_model_file
from .kit import (
    CaseRefusal as CaseRefusal,
    canonical as canonical,
    create_directory_host as create_directory_host,
    create_memory_host as create_memory_host,
    digest as digest,
    envelope as envelope,
    fit_envelope as fit_envelope,
)
from .model import (
    CaseModel as CaseModel,
    Constraint as Constraint,
    Factor as Factor,
    ForbiddenTuple as ForbiddenTuple,
    Group as Group,
    normalize_model as normalize_model,
)
from .operations.charts import case_curve as case_curve, case_factor_pairs as case_factor_pairs
from .operations.coverage import (
    Coverage as Coverage,
    CoverageRequest as CoverageRequest,
    case_coverage as case_coverage,
)
from .operations.creation import (
    Created as Created,
    CreateRequest as CreateRequest,
    SuccessorRequest as SuccessorRequest,
    create_case_model as create_case_model,
    create_successor as create_successor,
)
from .operations.explanation import (
    ExplainRequest as ExplainRequest,
    Explanation as Explanation,
    explain_case_tuple as explain_case_tuple,
)
from .operations.outcomes import case_outcomes as case_outcomes
from .operations.packet import (
    Packet as Packet,
    PacketRequest as PacketRequest,
    case_packet as case_packet,
)
from .operations.proposals import (
    Proposal as Proposal,
    ProposeRequest as ProposeRequest,
    Selected as Selected,
    SelectRequest as SelectRequest,
    propose_cases as propose_cases,
    select_cases as select_cases,
)
from .operations.recording import (
    Outcome as Outcome,
    Recorded as Recorded,
    RecordRequest as RecordRequest,
    record_case_outcome as record_case_outcome,
)
from .operations.recovery import (
    RecoverRequest as RecoverRequest,
    Recovery as Recovery,
    recover_case_operation as recover_case_operation,
)
from .operations.summary import Summary as Summary
from .planning import Case as Case, CasePlan as CasePlan
from .state import (
    CaseSnapshot as CaseSnapshot,
    CaseState as CaseState,
    enumerate_feasible_tuples as enumerate_feasible_tuples,
    evaluate_case_coverage as evaluate_case_coverage,
    generate_cover as generate_cover,
    read_case_model as read_case_model,
    read_state as read_state,
)
