"""From a user's file to a Game, and from a game with its rules, deck and players to a Cell."""
