"""The measures of a design, from the cells of a playtest."""
