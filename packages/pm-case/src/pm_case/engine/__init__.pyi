from .counting import (
    TupleCounts as TupleCounts,
    count_tuples as count_tuples,
    excluded_tuples as excluded_tuples,
)
from .feasibility import (
    NEGATIVE_VALUES as NEGATIVE_VALUES,
    breach as breach,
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
    Progress as Progress,
    Suite as Suite,
    generate as generate,
)
