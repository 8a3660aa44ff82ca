"""Which active pathway makes cancer cells sensitive to drugs against which target.

    import macau_explorer as mx

    weights = mx.fit("gdsc", tissue="skin")
    mx.figure("heatmap", dataset="gdsc", tissue="skin").show()

Each command has a function of the same name and options, and `import` is `import_screen`. They share their
results with the commands and the server. A request that cannot be met raises `UserError`.
"""

# ruff: noqa: F403, F405
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from macau_explorer.api import *
else:
    # The engine takes a second to import, which `--help` need not wait for.
    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.api"), name)

    __all__ = [
        "Screen", "UserError", "combinations", "combine", "curves", "datasets", "delete", "export", "figure",
        "findings", "fit", "import_screen", "load", "mirror", "numbers", "pool", "precompute", "predict",
        "recompute", "report", "resembles", "score", "serve", "stratify", "synergy", "validate",
    ]  # fmt: skip

    def __dir__() -> list[str]:
        return __all__
