"""Players that learn: `training` makes the network, and `distillation` its written rules."""
