"""Runs a model that `goldvec deploy` wrote on a PYNQ-Z2. It needs Python 3.8, NumPy and pynq."""

from .board import Board, BoardError, BoardTimeout
from .decode import Detection
from .verdict import Verdict

__all__ = ["Board", "BoardError", "BoardTimeout", "Detection", "Verdict"]
