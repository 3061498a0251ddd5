"""What each action does on the context screen."""

from anna_tui.ui.context.browse_actions import Browsing
from anna_tui.ui.context.data_actions import Owning
from anna_tui.ui.context.list_actions import Listing
from anna_tui.ui.context.pin_actions import Pinning
from anna_tui.ui.context.steer_actions import Changing
from anna_tui.ui.shared_actions.decisions import Deciding


class ContextCommands(Browsing, Pinning, Changing, Deciding, Owning, Listing):
    pass
