"""From a composed config to a checked plan, and from a plan to its stored form and back."""
