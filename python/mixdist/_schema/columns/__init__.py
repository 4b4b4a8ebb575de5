"""One class per kind of column: how it is fitted, encoded, decoded, saved and written back."""

from .answers import ScaleColumn, TickColumn
from .base import Column, NewLevels
from .levels import AsymmetricColumn, LevelColumn, NominalColumn, OrdinalColumn
from .numeric import NumberColumn, NumericColumn, TimeColumn
from .options import OptionColumn, decoded

__all__ = [
    "AsymmetricColumn",
    "Column",
    "LevelColumn",
    "NewLevels",
    "NominalColumn",
    "NumberColumn",
    "NumericColumn",
    "OptionColumn",
    "OrdinalColumn",
    "ScaleColumn",
    "TickColumn",
    "TimeColumn",
    "decoded",
]
