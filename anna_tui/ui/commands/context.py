"""What each action does on the context screen."""

from anna_tui.ui.commands.browsing import Browsing
from anna_tui.ui.commands.changing import Changing
from anna_tui.ui.commands.deciding import Deciding
from anna_tui.ui.commands.listing import Listing
from anna_tui.ui.commands.owning import Owning
from anna_tui.ui.commands.pinning import Pinning


class ContextCommands(Browsing, Pinning, Changing, Deciding, Owning, Listing):
    pass
