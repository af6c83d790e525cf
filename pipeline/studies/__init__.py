"""A folder for each kind of study: `study.py` says what to play, and `report.py` what came of it."""
