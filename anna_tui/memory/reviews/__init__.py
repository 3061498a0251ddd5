"""Works out a review from the record of a session."""
