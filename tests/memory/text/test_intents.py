import pytest

from anna_tui.memory.text.intents import Intent, intent_of


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Fix the rounding in cart.py and add a test", Intent.FIX),
        ("Checkout doesn't work since yesterday", Intent.FIX),
        ("Why is the build failing?", Intent.FIX),
        ("Make the cart tests pass", Intent.FIX),
        ("Add a discount field with tests", Intent.FEATURE),
        ("Please add unit tests for the parser", Intent.TEST),
        ("Run the tests", Intent.TEST),
        ("Rename `fix` to `repair`", Intent.REFACTOR),
        ("Review my branch", Intent.REVIEW),
        ("How do I add a route?", Intent.EXPLAIN),
        ("Is the total rounded twice? If so, fix it.", Intent.FIX),
        ("Update the README", Intent.DOCUMENT),
        ("Draft a plan for the migration", Intent.PLAN),
        ("Speed up the import", Intent.OPTIMISE),
        ("Looks good, commit it", Intent.SHIP),
        ("Can you remove the old flag?", Intent.CHANGE),
        ("The commit message has a review link", Intent.UNKNOWN),
        ("See src/fix/add.py", Intent.UNKNOWN),
        ("yes", Intent.UNKNOWN),
        ("", Intent.UNKNOWN),
    ],
)
def test_the_first_thing_asked_for_is_the_intent(text, intent):
    assert intent_of(text) is intent
