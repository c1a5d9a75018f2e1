from .transfer import Exchanged as Exchanged, exchange as exchange
