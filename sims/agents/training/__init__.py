"""Making a learned player: `stages` trains its network, and `writing` finds its written rules."""
