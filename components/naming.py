"""How a panel's exports say what they hold."""

import hashlib
import re

from macau_explorer.components.page import Panel
from macau_explorer.components.views import About, View

# Most disks allow 255, and browsers add a number to a name that is taken.
_LONGEST_NAME_BYTES = 200


def about(panel: Panel, view: View) -> About:
    return {label: value for label, value in (view.about() | panel.about).items() if value}


def caption(panel: Panel, view: View) -> str:
    return " · ".join(f"{label}: {value}" for label, value in about(panel, view).items())


def file_name(path: str, panel: Panel, view: View) -> str:
    """Without its suffix. A name that must be cut short ends in a hash, so that it stays distinct."""
    parts = [f"{path}-{panel.key}", *about(panel, view).values()]
    name = "_".join(re.sub(r"[^\w+.]+", "-", part).strip("-.") for part in parts)
    if view.is_simulated():
        name = f"simulated-{name}"
    if len(whole := name.encode()) <= _LONGEST_NAME_BYTES:
        return name
    return f"{whole[:_LONGEST_NAME_BYTES].decode(errors='ignore')}_{hashlib.sha256(whole).hexdigest()[:8]}"
