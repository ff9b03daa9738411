"""The tabs, for the frame."""

from tabscout_tui.tabs import SCREENS, TABS

__all__ = ["SCREENS", "TABS"]
