"""The public models as schemas, with validators for the two types that are not models."""

from pydantic import TypeAdapter

from pm_screen.model.judgments import Adjudication, Assessment, Vector
from pm_screen.model.population import Definition, Population
from pm_screen.model.protocol import Protocol
from pm_screen.model.sources import SourceRef
from pm_screen.operations.state import ScreeningState

AdjudicationSchema = Adjudication
AssessmentSchema = Assessment
DefinitionSchema = Definition
PopulationSchema = Population
ProtocolSchema = Protocol
ScreeningStateSchema = ScreeningState
SourceRefSchema: TypeAdapter[SourceRef] = TypeAdapter(SourceRef)
VectorSchema: TypeAdapter[Vector] = TypeAdapter(Vector)
