"""The command line. It parses, calls and prints, and imports heavy things only when it must."""
