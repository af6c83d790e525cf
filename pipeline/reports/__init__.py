"""Results become plots, a report and lines in the terminal."""
