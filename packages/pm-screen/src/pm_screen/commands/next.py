"""`pm screen next`, which also keeps a learned order fresh without waiting for it."""

from pm_core.cli.binding import bind
from pm_core.host import Host
from pm_core.operation import Operation
from pm_screen.operations.next import Next, NextRequest, next_screening


def _offer(host: Host, request: NextRequest) -> Next:
    offered = next_screening.function(host, request)
    if offered.order_aged:
        from pm_screen.commands.background import start_ranking

        start_ranking(host, offered.name, offered.reviewer)
    return offered


_offer.__doc__ = next_screening.__doc__
offer = bind("next", Operation(_offer))
