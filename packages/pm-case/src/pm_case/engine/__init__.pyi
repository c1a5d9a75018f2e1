from .diagrams import Rule as Rule
from .feasibility import (
    NEGATIVE_VALUES as NEGATIVE_VALUES,
    compile_model as compile_model,
    completable as completable,
    count_rows as count_rows,
    excluding as excluding,
    impossible_values as impossible_values,
    witness as witness,
)
from .space import (
    MAX_TUPLES as MAX_TUPLES,
    Cell as Cell,
    Cells as Cells,
    Row as Row,
    Space as Space,
)
from .suites import (
    ALGORITHM as ALGORITHM,
    Effort as Effort,
    Progress as Progress,
    Suite as Suite,
    generate as generate,
)
from .tuples import (
    TupleCounts as TupleCounts,
    count_covered as count_covered,
    count_tuples as count_tuples,
    excluded_tuples as excluded_tuples,
    uncovered_tuples as uncovered_tuples,
)
