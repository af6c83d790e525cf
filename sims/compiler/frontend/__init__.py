"""From syntax to typed IR. Each module is a set of functions that take the `Builder` of a round."""
