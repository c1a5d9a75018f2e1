from .kit import (
    Refusal as Refusal,
    ScreeningRefusal as ScreeningRefusal,
    canonical as canonical,
    create_directory_host as create_directory_host,
    create_memory_host as create_memory_host,
    digest as digest,
    envelope as envelope,
    fit_envelope as fit_envelope,
)
from .model.judgments import (
    Adjudication as Adjudication,
    Assessment as Assessment,
    Finding as Finding,
    Vector as Vector,
)
from .model.plan import Plan as Plan
from .model.population import (
    AliasWitness as AliasWitness,
    Definition as Definition,
    Population as Population,
)
from .model.protocol import Criterion as Criterion, Protocol as Protocol
from .model.sources import Entry as Entry, ImportedRef as ImportedRef, SourceRef as SourceRef
from .operations.advance import (
    AdvanceRequest as AdvanceRequest,
    advance_screening as advance_screening,
)
from .operations.assess import (
    Assessed as Assessed,
    AssessRequest as AssessRequest,
    Resolved as Resolved,
    ResolveRequest as ResolveRequest,
    assess_candidate as assess_candidate,
    resolve_screening as resolve_screening,
)
from .operations.check import (
    Checked as Checked,
    CheckRequest as CheckRequest,
    check_screening as check_screening,
)
from .operations.conflicts import (
    Conflicts as Conflicts,
    ConflictsRequest as ConflictsRequest,
    screening_conflicts as screening_conflicts,
)
from .operations.create import CreateRequest as CreateRequest, create_screening as create_screening
from .operations.decide import (
    Decided as Decided,
    DecideRequest as DecideRequest,
    decide_candidates as decide_candidates,
)
from .operations.duplicates import (
    DoubtPage as DoubtPage,
    DuplicatesRequest as DuplicatesRequest,
    screening_duplicates as screening_duplicates,
)
from .operations.import_records import (
    ImportRequest as ImportRequest,
    import_screening as import_screening,
)
from .operations.next import (
    Next as Next,
    NextRequest as NextRequest,
    next_screening as next_screening,
)
from .operations.packet import (
    Packet as Packet,
    PacketRequest as PacketRequest,
    screening_packet as screening_packet,
)
from .operations.prisma import (
    Prisma as Prisma,
    PrismaRequest as PrismaRequest,
    prisma_flow as prisma_flow,
)
from .operations.protocol import (
    ProtocolPage as ProtocolPage,
    ProtocolRequest as ProtocolRequest,
    screening_protocol as screening_protocol,
)
from .operations.rank import (
    Ranked as Ranked,
    RankRequest as RankRequest,
    rank_screening as rank_screening,
)
from .operations.report import (
    Report as Report,
    ReportRequest as ReportRequest,
    screening_report as screening_report,
)
from .operations.revise import (
    ReviseRequest as ReviseRequest,
    revise_screening as revise_screening,
)
from .operations.state import (
    ScreeningState as ScreeningState,
    derive_screening_report as derive_screening_report,
    read_screening as read_screening,
    read_state as read_state,
)
from .operations.union import UnionRequest as UnionRequest, unite_screenings as unite_screenings
from .operations.update import (
    UpdateRequest as UpdateRequest,
    update_screening as update_screening,
)
from .rules.eligibility import Eligibility as Eligibility, derive_eligibility as derive_eligibility
from .schemas import (
    AdjudicationSchema as AdjudicationSchema,
    AssessmentSchema as AssessmentSchema,
    DefinitionSchema as DefinitionSchema,
    PopulationSchema as PopulationSchema,
    ProtocolSchema as ProtocolSchema,
    ScreeningStateSchema as ScreeningStateSchema,
    SourceRefSchema as SourceRefSchema,
    VectorSchema as VectorSchema,
)
from .store.freeze import Created as Created
from .store.succession import Continued as Continued
