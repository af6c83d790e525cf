"""The typed IR: its types, its instructions, its printer and the passes over it."""
