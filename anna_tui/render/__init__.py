"""Records as lines, tables and JSON, for the interface and the command line alike. No I/O."""
