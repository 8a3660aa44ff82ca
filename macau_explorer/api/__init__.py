"""The functions that `import macau_explorer` offers, and that the commands call."""

from macau_explorer.api.analyses import fit, precompute, stratify, synergy, validate
from macau_explorer.api.arguments import Screen
from macau_explorer.api.evidence import findings
from macau_explorer.api.importing import import_screen, score
from macau_explorer.api.measured_pairs import combinations
from macau_explorer.api.predicted_pairs import combine
from macau_explorer.api.small_screens import predict, resembles
from macau_explorer.api.stored import curves, datasets, delete, export, load, mirror, pool
from macau_explorer.api.views import figure, numbers, recompute, report, serve
from macau_explorer.engine.errors import UserError

__all__ = [
    "Screen", "UserError", "combinations", "combine", "curves", "datasets", "delete", "export", "figure",
    "findings", "fit", "import_screen", "load", "mirror", "numbers", "pool", "precompute", "predict",
    "recompute", "report", "resembles", "score", "serve", "stratify", "synergy", "validate",
]  # fmt: skip
