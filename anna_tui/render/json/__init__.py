"""Records as JSON. The field names are public: add to them, and never change one."""
