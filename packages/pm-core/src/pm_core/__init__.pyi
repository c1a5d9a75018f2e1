from .client import PmClient as PmClient
from .envelopes import Envelope as Envelope, envelope as envelope, fit_envelope as fit_envelope
from .host import (
    Host as Host,
    create_directory_host as create_directory_host,
    create_memory_host as create_memory_host,
)
from .refusal import Refusal as Refusal
