"""Works out edits, blame, working states, decisions and actions from stored blocks."""
