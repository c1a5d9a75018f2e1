from .backups import Copied as Copied, backup as backup, restore as restore
from .creating import Initialised as Initialised, init_tracker as init_tracker
