"""The SQL of the history: actions, machine states, command uses, preferences and habits."""
