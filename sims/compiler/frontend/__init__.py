"""From syntax to typed IR. Each module is a set of functions whose first argument, `b`, is the Builder."""
