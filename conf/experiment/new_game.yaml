# @package _global_
# Bounty, which only the new deck can carry, beside two games of the standard deck.
#   cardlab playtest experiment=new_game
question: How does a game made for the new deck compare with Oh Hell and Crazy Eights?
game: bounty
deck: new_deck
playtest: 1
also:
  - {game: [oh_hell, crazy_eights], deck: standard}
