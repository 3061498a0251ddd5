"""anna's version. The package's metadata has it too, but is slow to read."""

VERSION = "0.1.0"
