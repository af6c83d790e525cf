"""The search for the settings that give what a designer wants."""
